package main

import (
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type versions struct {
	Wavegen string `json:"version"`
}

func (v versions) WriteText(w io.Writer) { fmt.Fprintln(w, "wavegen", v.Wavegen) }

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			v := versions{Wavegen: "(devel)"}
			if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
				v.Wavegen = build.Main.Version
			}
			return c.report(nil, v)
		},
	}
}
