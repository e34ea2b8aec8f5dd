// Package schema holds the CUE definitions that wavegen validates against.
package schema

import "embed"

// Files are the .cue files of the CUE package "schema".
//
//go:embed *.cue
var Files embed.FS
