package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/wavegen-dev/wavegen/internal/command/review"
	"github.com/wavegen-dev/wavegen/internal/command/review/gitbase"
	"github.com/wavegen-dev/wavegen/internal/command/review/stages"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

func (c *cli) checkCommand() *cobra.Command {
	var base baseFlags
	var kubernetes string
	var changed bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the definitions, and fail if generated/ is stale",
		Long: `Validate the definitions, and fail if generated/ is stale. This is the command for CI. It writes nothing in the repository.

With --base, it also fails for a change since that commit which deletes or replaces something, or which
Argo CD cannot apply, unless the cluster gives a reason under removed. With stages, it fails for a release
that skips one without a reason, or that was edited by hand. Add --changed to leave out the clusters that
the change does not reach, and with them any mistake that the base has there too.

With --kubernetes, it previews an upgrade: it validates as if the clusters ran that version, and does
not compare generated/.`,
		Example: `  wavegen check
  wavegen check --base origin/main --format github
  wavegen check --strict --format json
  wavegen check --cluster prod --kubernetes 1.36`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r, err := c.open()
			if err != nil {
				return err
			}
			if changed && !cmd.Flags().Changed("base") {
				return errors.New("--changed needs --base")
			}
			if cmd.Flags().Changed("kubernetes") {
				c.ignore(cmd, "with --kubernetes", "exact-base")
				return c.preview(cmd.Context(), r, kubernetes)
			}
			commit, err := base.ifGiven(cmd, r)
			if err != nil {
				return err
			}
			return c.check(cmd.Context(), r, commit, changed)
		},
	}
	base.register(cmd, "", "also fail for destructive changes since `REF`")
	cmd.Flags().BoolVar(&changed, "changed", false, "check only the clusters that the change since --base reaches")
	cmd.Flags().StringVar(&kubernetes, "kubernetes", "", "validate for the Kubernetes `VERSION` instead of the clusters' own")
	cmd.MarkFlagsMutuallyExclusive("kubernetes", "base")
	c.registerUnchecked(cmd)
	return cmd
}

func (c *cli) preview(ctx context.Context, r *repo.Repo, kubernetes string) error {
	if _, err := kube.ParseVersion(kubernetes); err != nil {
		return fmt.Errorf("--kubernetes takes a version such as 1.36, not %q", kubernetes)
	}
	options := c.options()
	options.Kubernetes = kubernetes
	compiled, err := c.compile(ctx, r, options)
	if err != nil {
		return err
	}
	return c.report(r, compiled.Findings, previewed{kubernetes, uncheckedIn(compiled, c.services, c.listUnchecked), heldBackIn(compiled)})
}

// previewed is the result of check --kubernetes.
type previewed struct {
	Kubernetes string    `json:"kubernetes"`
	Unchecked  unchecked `json:"unchecked"`
	heldBack
}

func (p previewed) WriteText(w io.Writer) {
	p.Unchecked.WriteText(w)
	p.heldBack.WriteText(w)
	fmt.Fprintf(w, "checked for Kubernetes %s; %s/ was not compared\n", p.Kubernetes, tree.Dir)
}

// check guards the change since commit, unless that is nil.
func (c *cli) check(ctx context.Context, r *repo.Repo, commit *gitbase.Commit, onlyChanged bool) error {
	in, options := watchInputs(ctx, r), c.options()
	options.Shared = compile.NewShared()
	reviewOptions := review.Options{Options: options, CacheDir: c.cacheDir(), FindUntouched: onlyChanged}
	reviewOnce := sync.OnceValues(func() (*review.Result, error) { return review.Against(ctx, in.Repo, commit, reviewOptions) })
	if onlyChanged {
		reviewed, err := reviewOnce()
		if err != nil {
			return err
		}
		options.Skip = reviewed.Untouched
	}
	compiled, err := c.compileCommitted(ctx, in, options)
	if err != nil {
		return err
	}
	owners := planOwners(r, compiled)
	if compiled.Findings.HasErrors() {
		return c.report(r, compiled.Findings, heldBackIn(compiled))
	}
	diff, err := tree.Compare(ctx, r.Root(), compiled.Output())
	if err != nil {
		return c.reportTreeError(r, compiled.Findings, err)
	}
	findings, checked := slices.Concat(compiled.Findings, diff.Findings()), c.summarize(compiled, diff, false)
	if owners != nil {
		findings = append(findings, owners.Stale())
	}
	if commit == nil {
		return c.report(r, findings, checked)
	}
	reviewed, err := reviewOnce()
	if err != nil {
		return err
	}
	moves, err := stages.Against(ctx, compiled, commit, c.scope())
	if err != nil {
		return err
	}
	return c.report(r, slices.Concat(findings, reviewed.Errors, reviewed.Findings, moves.Findings), guarded{checked, commit, append(reviewed.Accepted, moves.Accepted...), options.Skip})
}

// guarded is the result of check --base.
type guarded struct {
	*summary
	Base     *gitbase.Commit   `json:"base"`
	Accepted []review.Accepted `json:"accepted"`
	// Skipped are the clusters that --changed has left out.
	Skipped []string `json:"skipped,omitempty"`
}

func (g guarded) WriteText(w io.Writer) {
	g.summary.WriteText(w)
	if len(g.Skipped) > 0 {
		fmt.Fprintf(w, "skipped %s that the change does not reach: %s\n", finding.Count(len(g.Skipped), "cluster"), finding.Some(g.Skipped, 6))
	}
	fmt.Fprintln(w, "compared with", finding.Printable(g.Base.String()))
	for _, line := range review.Sentences(g.Accepted) {
		fmt.Fprintln(w, " ", line)
	}
}
