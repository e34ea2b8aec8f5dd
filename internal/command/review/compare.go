package review

import (
	"context"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/command/review/diff"
	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental"
)

// compare builds some clusters at both sides. The base takes the work tree's units where its inputs are the same.
func (v *review) compare(ctx context.Context, clusters []string, changed picked) (err error) {
	before, after := &compile.Result{}, &compile.Result{}
	if options, some := v.narrowed(v.head, clusters, changed); some {
		if after, err = incremental.Run(ctx, v.head.Repo, options, v.options.CacheDir); err != nil {
			return err
		}
	}
	if v.Errors = errorsIn(after.Findings); len(v.Errors) > 0 {
		return nil
	}
	if options, some := v.narrowed(v.base, clusters, changed); some {
		if before, err = compile.RunAround(ctx, v.base.Repo, options, borrowing(after, changed)); err != nil {
			return err
		}
	}
	if err := inspectChange(ctx, before, after, changed); err != nil {
		return err
	}
	v.judgeAll(clusters, before, after)
	v.farReaching = v.farReaching || slices.ContainsFunc(clusters, func(name string) bool { return !compile.AlikeToOthers(before.Cluster(name), after.Cluster(name)) })
	return nil
}

func (v *review) judgeAll(clusters []string, before, after *compile.Result) {
	for _, name := range clusters {
		switch compiled := after.Cluster(name); {
		case compiled == nil:
			v.removedCluster(name)
		case !slices.Contains(v.base.Clusters, name):
			current := diff.NewCluster(compiled)
			v.Report.Add(nil, current, v.options.wanted(diff.Pairs(nil, current.Apps)), nil)
		default:
			v.changedCluster(before, diff.NewCluster(compiled))
		}
	}
}

// borrowing builds only the units that the other side cannot lend.
func borrowing(other *compile.Result, changed picked) compile.Around {
	return func(task compile.Task, build func(compile.Target) compile.Built) []*compile.Unit {
		units := make([]*compile.Unit, len(task.Targets))
		for i, target := range task.Targets {
			if cluster := target.Cluster.Config.Name; target.Rules != nil {
				units[i] = &compile.Unit{} // what admission said of the base does not count
			} else if !changed.has(cluster, task.Service) {
				units[i] = other.Cluster(cluster).UnitFor(task.Service, target.Capabilities)
			}
			if units[i] == nil {
				units[i] = build(target).Unit
			}
		}
		return units
	}
}

// inspectChange gives both sides the objects of the changed services, and of all that bear on how those are judged.
func inspectChange(ctx context.Context, before, after *compile.Result, changed picked) error {
	var both []string
	for _, current := range after.Clusters {
		if old := before.Cluster(current.Config.Name); old != nil {
			both = append(both, current.Config.Name)
			changed.add(current.Config.Name, displaced(old, current, failuresOn(before, current.Config.Name))...)
		}
	}
	for {
		for _, side := range []*compile.Result{after, before} {
			if err := side.Inspect(ctx, changed.has); err != nil {
				return err
			}
		}
		both = slices.DeleteFunc(both, func(name string) bool {
			more := bystanders(before.Cluster(name), after.Cluster(name), changed[name])
			changed.add(name, more...)
			return len(more) == 0
		})
		if len(both) == 0 {
			return nil
		}
	}
}
