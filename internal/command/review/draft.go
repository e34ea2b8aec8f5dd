package review

import (
	"cmp"
	"context"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/command/review/gitbase"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Draft compares a change that is not written yet with the work tree, on the clusters that options name.
// Those are compiled some at a time, and each is told of every valid compile, without and with the change.
func Draft(ctx context.Context, present *config.Project, draft *repo.Repo, options Options, each func(before, after *compile.Result)) (*Result, error) {
	v := &review{options: options, base: present, head: present.Through(draft)}
	v.Report, v.Accepted = diff.NewReport(options.Full), []Accepted{}
	for batch := range slices.Chunk(options.Clusters, max(1, mostUnits/max(1, len(present.Services)))) {
		after, err := inspect(ctx, v.head, batch, options.Options)
		if err != nil {
			return nil, err
		}
		if after.Findings.HasErrors() {
			return &Result{Errors: errorsIn(after.Findings)}, nil
		}
		before, err := inspect(ctx, v.base, batch, options.Options)
		if err != nil {
			return nil, err
		}
		each(before, after)
		// The change may be what mends the work tree, as when overrides were edited for it.
		if failsOnAny(before, batch) {
			if last, err := lastCommit(ctx, present.Repo, batch, options.Options); err != nil {
				return nil, err
			} else if last != nil && !failsOnAny(last, batch) {
				before, v.FromLastCommit = last, true
			}
		}
		for _, name := range batch {
			current := diff.NewCluster(after.Cluster(name))
			// What neither renders is left to `check --base` to guard.
			switch failures := failuresOn(before, name); {
			case len(failures) == 0:
				v.changedCluster(before, current)
			case before.Cluster(name) == nil:
				v.Report.Add(nil, current, diff.Pairs(nil, current.Apps), nil)
			default:
				old := diff.NewCluster(before.Cluster(name))
				v.Report.Add(old, current, diff.Pairs(old.Apps, current.Apps), nil)
			}
		}
	}
	return &v.Result, nil
}

func failsOnAny(compiled *compile.Result, clusters []string) bool {
	return slices.ContainsFunc(clusters, func(name string) bool { return compiled.Cluster(name) == nil || len(failuresOn(compiled, name)) > 0 })
}

// lastCommit compiles the clusters as HEAD has them. It is nil where that holds no repository.
func lastCommit(ctx context.Context, r *repo.Repo, clusters []string, options compile.Options) (_ *compile.Result, err error) {
	commit, _ := gitbase.Resolve(ctx, r.Root(), "HEAD", true)
	if commit == nil {
		return nil, nil
	}
	last, err := commit.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, last.Close()) }()
	project, _, _ := config.Open(last.Repo)
	if project == nil {
		return nil, nil
	}
	return inspect(ctx, project, clusters, options)
}

// inspect compiles those of the clusters that a project has, and keeps their objects.
func inspect(ctx context.Context, project *config.Project, clusters []string, options compile.Options) (*compile.Result, error) {
	options.Services, options.Inspect = nil, true
	options.Clusters = slices.DeleteFunc(slices.Clone(clusters), func(name string) bool { return !slices.Contains(project.Clusters, name) })
	if len(options.Clusters) == 0 {
		return &compile.Result{}, nil
	}
	return compile.Run(ctx, project.Repo, options)
}
