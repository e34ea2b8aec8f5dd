package check

import "github.com/wavegen-dev/wavegen/internal/finding"

func roles(Subject) finding.List { return nil }
