// Package review compiles the work tree and its base, and hands each cluster to the diff and the guard.
package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/command/review/gitbase"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/scope"
)

// Options steer a review.
type Options struct {
	compile.Options
	// Full keeps the content of added and removed objects.
	Full bool
	// CacheDir is "" for no cache.
	CacheDir string
	// FindUntouched fills in the result's Untouched.
	FindUntouched bool
}

// mostUnits is how many services, over all clusters, have their objects in memory at once.
const mostUnits = 2000

type review struct {
	Result
	options    Options
	commit     *gitbase.Commit
	base, head *config.Project
	// farReaching says that some cluster has changed in what other clusters could notice.
	farReaching bool
}

// Against compares the work tree with a commit. It builds only the clusters on which the inputs of some
// service differ, so it does not report every mistake that the others have at both sides.
func Against(ctx context.Context, r *repo.Repo, commit *gitbase.Commit, options Options) (_ *Result, err error) {
	r, options.Shared = r.Frozen(), cmp.Or(options.Shared, compile.NewShared())
	head, findings, err := options.Shared.Open(r)
	if err != nil || findings.HasErrors() {
		return &Result{Errors: findings}, err
	}
	base, err := commit.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, base.Close()) }()
	v := &review{options: options, commit: commit, head: head}
	v.Report, v.Accepted = diff.NewReport(options.Full), []Accepted{}
	if v.base, _, err = options.Shared.Open(base.Repo); err != nil && !errors.Is(err, config.ErrNoRepository) {
		return nil, err
	} else if err != nil || len(v.base.Clusters) == 0 {
		v.base = &config.Project{Repo: base.Repo}
		v.Findings = append(v.Findings, finding.Warnf(finding.DestructiveChange, finding.Pos{File: config.ClustersDir},
			"the base %s has no wavegen clusters, so everything counts as new, and nothing was guarded", commit).
			WithHint("that is right for the change that adopts wavegen; otherwise check --base and -C"))
	}
	names, err := v.clusters()
	if err != nil {
		return nil, err
	}
	surveyed := names
	if len(names)*len(head.Services) > mostUnits && base.MovedFrom == "" && !base.HasLinks {
		if surveyed, err = v.reached(ctx, names); err != nil {
			return nil, err
		}
	}
	changed, err := v.survey(ctx, surveyed)
	if err != nil || len(v.Errors) > 0 {
		return &Result{Errors: v.Errors}, err
	}
	for _, batch := range changed.batches(len(head.Services)) {
		if err := v.compare(ctx, batch, changed); err != nil || len(v.Errors) > 0 {
			return &Result{Errors: v.Errors}, err
		}
	}
	if options.FindUntouched && base.MovedFrom == "" {
		v.Untouched, err = v.untouched(ctx, names, changed)
	}
	return &v.Result, err
}

// clusters returns the clusters to compare. A flag may name what only one side has.
func (v *review) clusters() ([]string, error) {
	if _, err := scope.Select(v.options.Services, union(v.base.Deployable(), v.head.Deployable()), "service"); err != nil {
		return nil, err
	}
	return scope.Select(v.options.Clusters, union(v.base.Clusters, v.head.Clusters), "cluster")
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func errorsIn(findings finding.List) finding.List {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
}

// wanted keeps the pairs that --service names.
func (o Options) wanted(pairs []diff.Pair) []diff.Pair {
	return slices.DeleteFunc(slices.Clone(pairs), func(p diff.Pair) bool {
		return !o.wants(p.Service()) && (p.Old == nil || !o.wants(p.Old.Name()))
	})
}

func (o Options) wants(service string) bool {
	return service == "" || len(o.Services) == 0 || slices.Contains(o.Services, service)
}

// Between compares two clusters of the work tree.
func Between(ctx context.Context, r *repo.Repo, from, to string, options Options) (*Result, error) {
	options.Clusters, options.Inspect = []string{from, to}, true
	compiled, err := compile.Run(ctx, r, options.Options)
	if err != nil {
		return nil, err
	}
	if compiled.Findings.HasErrors() {
		return &Result{Errors: errorsIn(compiled.Findings)}, nil
	}
	old, current := diff.NewCluster(compiled.Cluster(from)), diff.NewCluster(compiled.Cluster(to))
	report := diff.NewReport(options.Full)
	report.Add(old, current, options.wanted(diff.Pairs(old.Apps, current.Apps)), nil)
	return &Result{Report: report, Accepted: []Accepted{}}, nil
}
