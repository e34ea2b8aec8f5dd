package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/gitbase"
	"github.com/wavegen-dev/wavegen/internal/review"
	"github.com/wavegen-dev/wavegen/internal/tree"
)

func (c *cli) checkCommand() *cobra.Command {
	var base baseFlags
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the definitions, and fail if generated/ is stale",
		Long: `Validate the definitions, and fail if generated/ is stale. This is the command for CI. It writes nothing in the repository.

With --base, it also fails for a change since that commit which deletes or replaces something, or which
Argo CD cannot apply, unless the cluster gives a reason under removed.`,
		Example: `  wavegen check
  wavegen check --base origin/main --format github
  wavegen check --strict --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var commit *gitbase.Commit
			if cmd.Flags().Changed("base") {
				commit, err = c.resolveBase(cmd.Context(), base)
			} else if base.exact {
				err = errors.New("--exact-base needs --base")
			}
			if err != nil {
				return err
			}
			return c.check(cmd, commit)
		},
	}
	base.register(cmd, "", "also fail for destructive changes since `REF`")
	return cmd
}

// check guards the change since commit, unless that is nil.
func (c *cli) check(cmd *cobra.Command, commit *gitbase.Commit) error {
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
	findings, checked := append(compiled.Findings, diff.Findings()...), summarize(compiled, diff, false)
	if commit == nil {
		return c.report(findings, checked)
	}
	reviewed, err := review.Against(cmd.Context(), c.repo, commit, review.Options{Options: c.options()})
	if err != nil {
		return err
	}
	return c.report(slices.Concat(findings, reviewed.Errors, reviewed.Findings), guarded{checked, commit, reviewed.Accepted})
}

// guarded is the result of check --base.
type guarded struct {
	*summary
	Base     *gitbase.Commit   `json:"base"`
	Accepted []review.Accepted `json:"accepted"`
}

func (g guarded) WriteText(w io.Writer) {
	g.summary.WriteText(w)
	fmt.Fprintln(w, "compared with", finding.Printable(g.Base.String()))
	for _, line := range review.Sentences(g.Accepted) {
		fmt.Fprintln(w, " ", line)
	}
}
