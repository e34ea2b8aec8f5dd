package main

import (
	"github.com/spf13/cobra"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/owners"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

func (c *cli) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Validate the definitions, then write generated/",
		Long: `Validate the definitions, then write generated/. On any error, nothing is written.

The output follows from committed files alone. Files that already hold it are not rewritten.

Where teams have owners, it also keeps a marked block of CODEOWNERS current, unless --cluster or --service is given.`,
		Example: `  wavegen render
  wavegen render --cluster prod`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r, unlock, err := c.openLocked(cmd.Context(), true)
			if err != nil {
				return err
			}
			defer unlock()
			compiled, err := c.compileCommitted(cmd.Context(), watchInputs(cmd.Context(), r), c.options())
			if err != nil {
				return err
			}
			owners := planOwners(r, compiled)
			if c.fails(compiled.Findings) {
				return c.report(r, compiled.Findings, heldBackIn(compiled))
			}
			diff, err := tree.Write(cmd.Context(), r.Root(), compiled.Output())
			if err != nil {
				return c.reportTreeError(r, compiled.Findings, err)
			}
			rendered := c.summarize(compiled, diff, true)
			if owners != nil {
				if err := tree.Save(r.Root(), map[string][]byte{owners.Pos.File: owners.Content}); err != nil {
					return err
				}
				rendered.Codeowners = owners.Pos.File
			}
			return c.report(r, compiled.Findings, rendered)
		},
	}
	c.registerUnchecked(cmd)
	return cmd
}

// planOwners returns what CODEOWNERS needs, or nil. A mistake in that file joins the run's findings.
func planOwners(r *repo.Repo, compiled *compile.Result) *owners.Update {
	if compiled.Findings.HasErrors() {
		return nil
	}
	update, mistakes := compiled.Owners().Plan(r)
	compiled.Findings = append(compiled.Findings, mistakes...)
	return update
}
