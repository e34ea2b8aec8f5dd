package main

import (
	"github.com/spf13/cobra"

	"github.com/wavegen-dev/wavegen/internal/tree"
)

func (c *cli) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate the definitions, and fail if generated/ is stale",
		Long:  `Validate the definitions, and fail if generated/ is stale. This is the command for CI. It writes nothing in the repository.`,
		Example: `  wavegen check
  wavegen check --strict --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			compiled, err := c.compile(cmd.Context(), c.options())
			if err != nil {
				return err
			}
			if compiled.Findings.HasErrors() {
				return c.report(compiled.Findings, nil)
			}
			diff, err := tree.Compare(cmd.Context(), c.repo.Root(), compiled.Output())
			if err != nil {
				return c.reportTreeError(compiled.Findings, err)
			}
			return c.report(append(compiled.Findings, diff.Findings()...), summarize(compiled, diff, false))
		},
	}
}
