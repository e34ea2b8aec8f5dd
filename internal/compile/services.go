package compile

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/compile/order"
	"github.com/wavegen-dev/wavegen/internal/compile/order/infer"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/release"
)

// mostRounds ends the rounds for charts that switch each other's CRDs on and off.
const mostRounds = 5

// buildServices builds in rounds. A chart may ask whether an API exists, and that depends on the CRDs
// of other services, so one that was given a wrong answer is built again.
func (p *pipeline) buildServices(ctx context.Context) error {
	pending := p.firstTargets()
	for round := range mostRounds {
		if err := p.runTasks(ctx, p.tasks(pending, round)); err != nil {
			return err
		}
		if pending = p.misinformed(); !slices.ContainsFunc(pending, func(targets []Target) bool { return len(targets) > 0 }) {
			break
		}
	}
	return nil
}

// firstTargets lists the clusters of each service, and gives the others their units.
func (p *pipeline) firstTargets() [][]Target {
	pending := make([][]Target, len(p.names))
	for _, c := range p.Clusters {
		first := Target{Cluster: c, Capabilities: c.capabilities(infer.New(c.Config, c.version, nil), "")}
		stage := p.Project.For(c.Config)
		for service, name := range p.names {
			switch {
			case stage.Has(name):
				pending[service] = append(pending[service], first)
			case config.TeamOfGround(name) != "":
				c.units[service] = &Unit{Node: order.Service{Name: name}} // until buildTeams
			default:
				c.units[service] = &Unit{Node: order.Service{Name: name, AbsentFrom: cmp.Or(c.Config.Stage, p.Project.Stages[0].Name)}}
			}
		}
	}
	return pending
}

// capabilities is what the cluster serves when a service is installed after all the others.
func (c *Cluster) capabilities(others *infer.Platform, service string) helm.Capabilities {
	return helm.Capabilities{Version: c.version, APIs: others.Discovery(service), Patterns: others.APIPatterns(service)}
}

func (p *pipeline) misinformed() [][]Target {
	pending := make([][]Target, len(p.names))
	for _, c := range p.Clusters {
		var all *infer.Platform
		for service, u := range c.units {
			if len(u.Answers) == 0 {
				continue
			}
			if all == nil {
				all = c.platform()
			}
			if capabilities := c.capabilities(all, u.Node.Name); !u.Answers.HoldFor(capabilities) {
				pending[service] = append(pending[service], Target{Cluster: c, Capabilities: capabilities})
			}
		}
	}
	return pending
}

// tasks splits a service's clusters only where there are too few services to keep every worker busy.
func (p *pipeline) tasks(pending [][]Target, round int) []Task {
	const enoughTasks = 64
	all := p.options.Clusters
	if len(all) == 0 {
		all = p.Project.Clusters
	}
	batchOf := map[string]string{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(all))), max(1, len(p.names)*len(all)/enoughTasks)) {
		name := strings.Join(batch, " ")
		for _, cluster := range batch {
			batchOf[cluster] = name
		}
	}
	var tasks []Task
	for service, targets := range pending {
		if len(p.Clusters) == 0 && round == 0 { // its syntax can still be checked
			tasks = append(tasks, Task{Service: p.names[service]})
		}
		first := 0
		for i, target := range targets {
			if batch := batchOf[target.Cluster.Config.Name]; i == 0 || batch != tasks[len(tasks)-1].Batch {
				tasks, first = append(tasks, Task{Service: p.names[service], Round: round, Batch: batch}), i
			}
			tasks[len(tasks)-1].Targets = targets[first : i+1]
		}
	}
	return tasks
}

func (p *pipeline) runTasks(ctx context.Context, tasks []Task) error {
	broken := make([]finding.List, len(tasks))
	var done atomic.Int64
	err := p.pool.Each(ctx, len(tasks), func(i int, begin limit.Begin) {
		broken[i] = p.runTask(tasks[i], begin)
		if p.options.Progress != nil {
			p.options.Progress(int(done.Add(1)), len(tasks))
		}
	})
	if err == nil {
		found := slices.Concat(broken...)
		p.Findings, p.uncompiled = append(p.Findings, found...), append(p.uncompiled, found...)
	}
	return err
}

// runTask returns the findings of a service that does not compile at all.
func (p *pipeline) runTask(t Task, begin limit.Begin) finding.List {
	sources := &sources{pipeline: p, service: t.Service, begin: begin} // stay unread where the cache has every unit
	if len(t.Targets) == 0 {
		sources.definition("")
	}
	var last *outline.Service
	units := p.around(t, func(target Target) Built {
		built := sources.build(target)
		// Most clusters give the same outline, which is then held once.
		if reflect.DeepEqual(last, built.Outline) {
			built.Outline = last
		}
		last = built.Outline
		return built
	})
	service, _ := slices.BinarySearch(p.names, t.Service)
	for i, target := range t.Targets {
		if target.Rules != nil {
			target.Cluster.verdicts[service] = units[i]
		} else {
			target.Cluster.units[service] = units[i]
			if versions := target.Cluster.versions; versions != nil {
				versions[service] = append(versions[service], version{units[i], target.Capabilities})
			}
		}
	}
	return ownedBy(t.Service, sources.findings)
}

// ownedBy names the service in its own files' findings only, so that a shared file's are given once.
func ownedBy(service string, findings finding.List) finding.List {
	for i, f := range findings {
		if release.RootAround(f.Pos.File) != "" || strings.HasPrefix(f.Pos.File, config.ServicesDir+"/"+service+"/") {
			findings[i].Service = service
		}
	}
	return findings
}
