package review

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental"
)

// picked is some services, by their cluster.
type picked map[string]map[string]bool

func (p picked) has(cluster, service string) bool { return p[cluster][service] }

// add notes the cluster even if there is no service.
func (p picked) add(cluster string, services ...string) {
	if p[cluster] == nil {
		p[cluster] = map[string]bool{}
	}
	for _, service := range services {
		p[cluster][service] = true
	}
}

// batches cuts the clusters into as many as fit in memory at once.
func (p picked) batches(services int) [][]string {
	const outlinesPerBundle = 10 // in memory
	var batches [][]string
	room := 0
	for _, cluster := range slices.Sorted(maps.Keys(p)) {
		size := max(1, len(p[cluster]), services/outlinesPerBundle)
		if size > room {
			batches, room = append(batches, nil), mostUnits
		}
		batches[len(batches)-1], room = append(batches[len(batches)-1], cluster), room-size
	}
	return batches
}

// narrowed gives the options for those of some clusters that a project has, and reports whether it has any.
func (v *review) narrowed(project *config.Project, clusters []string, keep picked) (compile.Options, bool) {
	options := v.options.Options
	options.Services, options.Focus = nil, &compile.Focus{Keeps: keep.has}
	options.Clusters = within(project, options.Clusters)
	options.Skip = slices.DeleteFunc(slices.Clone(project.Clusters), func(name string) bool { return slices.Contains(clusters, name) })
	return options, len(options.Skip) < len(project.Clusters)
}

func within(project *config.Project, clusters []string) []string {
	return slices.DeleteFunc(slices.Clone(clusters), func(name string) bool { return !slices.Contains(project.Clusters, name) })
}

// survey finds the services whose inputs differ between the two sides, or may. It renders no chart.
func (v *review) survey(ctx context.Context, clusters []string) (picked, error) {
	before, after := &compile.Result{}, &compile.Result{}
	var err error
	if options, some := v.narrowed(v.base, clusters, nil); some {
		if before, err = compile.Survey(ctx, v.base.Repo, options, nil); err != nil {
			return nil, err
		}
	}
	changed, recall := picked{}, incremental.Recaller(v.options.CacheDir)
	var mu sync.Mutex
	if options, some := v.narrowed(v.head, clusters, nil); some {
		after, err = compile.Survey(ctx, v.head.Repo, options, func(task compile.Task, read func(compile.Target) (compile.Inputs, bool)) {
			for _, cluster := range v.differing(task, before, recall(task), read) {
				mu.Lock()
				changed.add(cluster, task.Service)
				mu.Unlock()
			}
		})
		if err != nil || after.Stopped != nil {
			if err == nil {
				v.Errors = after.Findings
			}
			return nil, err
		}
	}
	mistaken := map[string]bool{}
	for _, f := range errorsIn(slices.Concat(before.Findings, after.Findings)) {
		mistaken[f.Cluster] = true
	}
	everything := union(v.base.Deployable(), v.head.Deployable())
	for _, name := range clusters {
		old, current := before.Cluster(name), after.Cluster(name)
		if old == nil || current == nil || mistaken[name] || mistaken[""] || old.Config.Fingerprint("", config.Reach{}) != current.Config.Fingerprint("", config.Reach{}) {
			changed.add(name, everything...)
			continue
		}
		had, has := v.base.For(old.Config), v.head.For(current.Config)
		for _, service := range slices.Concat(had.Present(), has.Present()) {
			if had.Has(service) != has.Has(service) {
				changed.add(name, service)
			}
		}
	}
	// A team's Ground comes and goes with its services, and the guard looks for it.
	grounds := slices.DeleteFunc(slices.Clone(everything), func(name string) bool { return config.TeamOfGround(name) == "" })
	for name := range changed {
		changed.add(name, grounds...)
	}
	return changed, nil
}

// differing lists the clusters of a task on which its service may be different at the base.
func (v *review) differing(task compile.Task, base *compile.Result, recalled incremental.Recollection, read func(compile.Target) (compile.Inputs, bool)) []string {
	shared := v.options.Shared
	asAtBase, asAtHead := recalled.In(v.base.Repo, shared), recalled.In(v.head.Repo, shared)
	same := func(target compile.Target) bool {
		old := base.Cluster(target.Cluster.Config.Name)
		if old == nil || old.Config.Fingerprint(task.Service, config.Reach{}) != target.Cluster.Config.Fingerprint(task.Service, config.Reach{}) {
			return false
		}
		// An earlier run may have seen either side.
		if atBase, atHead := asAtBase(old.Config), asAtHead(target.Cluster.Config); atBase || atHead {
			return atBase && atHead
		}
		in, sound := read(target)
		return sound && in.Cluster == old.Config.Fingerprint(task.Service, in.Reach) && shared.Holds(v.base.Repo, in.Readings...)
	}
	var clusters []string
	for _, target := range task.Targets {
		if !same(target) {
			clusters = append(clusters, target.Cluster.Config.Name)
		}
	}
	return clusters
}
