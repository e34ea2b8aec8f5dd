// Package compile is the pipeline from definitions to output. It writes nothing.
package compile

import (
	"cmp"
	"context"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/compile/order"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/scope"
)

// Options steer a run. The zero value compiles everything.
type Options struct {
	scope.Scope
	// Skip leaves some of the scope's clusters out. The run still shares its cache with one that leaves none out.
	Skip []string
	// Inspect keeps each service's Definition and Bundle, which take memory in a large fleet.
	Inspect bool
	// Kubernetes, if set, replaces every cluster's version.
	Kubernetes string
	// Progress is called from any goroutine.
	Progress func(done, total int)
	// Shared, if set, saves work that other runs with it have done.
	Shared *Shared
	// Focus, if set, makes it a run for a review.
	Focus *Focus
}

func (o Options) everyCluster() bool { return len(o.Clusters)+len(o.Skip) == 0 }

// Result is what a run found. If Findings holds an error, the rest is partial.
type Result struct {
	// Stopped is the *limit.Runaway that ended the run, and is its only finding; or nil.
	Stopped error

	Project    *config.Project
	Clusters   []*Cluster
	Findings   finding.List
	options    Options
	uncompiled finding.List      // those of Findings that are about a definition which does not compile
	builder    *manifest.Builder // only under a Focus
}

// Cluster is one compiled cluster.
type Cluster struct {
	Config   *config.Cluster
	Services []*Service // those that are enabled and compiled, by name
	Plan     *order.Plan
	Customs  check.Customs
	// Unchecked is what its units and the checks across services could not judge.
	Unchecked []finding.Unchecked
	// Broken lists the services that do not compile. They hold back the checks across objects, and admission.
	Broken []string
	tree.Content

	version    kube.Version // zero if Config has none that is valid
	names      []string     // of every service of the project
	units      []*Unit      // one for each of names
	verdicts   []*Unit      // likewise, or nil; see admitServices
	members    []member
	versions   [][]version // likewise, under a Focus
	findings   finding.List
	exceptions map[exception]bool
}

// Service is one service, compiled for one cluster.
type Service struct {
	Child      argocd.Child
	Definition *config.Service  // only under Options.Inspect, or where a Focus keeps it
	Bundle     *manifest.Bundle // likewise
	output     Emitter
}

// Run compiles a repository. Mistakes in it are findings; the error says that the run could not be made.
func Run(ctx context.Context, r *repo.Repo, options Options) (*Result, error) {
	return RunAround(ctx, r, options, BuildEach)
}

// RunAround is Run for a caller that has some units at hand.
func RunAround(ctx context.Context, r *repo.Repo, options Options, around Around) (*Result, error) {
	p, err := newPipeline(r, options, around)
	if err != nil {
		return nil, err
	}
	return p.run(ctx,
		p.loadClusters,  // config
		p.buildServices, // config, manifest, and the checks that need one service
		p.buildTeams,    // the same, for the teams that have a service on a cluster
		p.admitServices, // the clusters' admission rules
		p.planClusters,  // order, the checks across services, and argocd
		p.gatherFindings,
	)
}

type pipeline struct {
	Result
	*Shared
	names   []string // of the services, and of each team's config.Ground
	pool    limit.Pool
	around  Around
	builder *manifest.Builder
	dry     bool // see Survey
}

func newPipeline(r *repo.Repo, options Options, around Around) (*pipeline, error) {
	shared := cmp.Or(options.Shared, NewShared())
	project, findings, err := shared.Open(r)
	if err != nil {
		return nil, err
	}
	p := &pipeline{Result: Result{Project: project, Findings: findings, options: options}, names: project.Deployable(), Shared: shared, pool: options.Pool(), around: around}
	if p.builder = p.charts.NewBuilder(); options.Focus != nil {
		p.Result.builder = p.builder
	}
	return p, nil
}

func (p *pipeline) run(ctx context.Context, stages ...func(context.Context) error) (*Result, error) {
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			if f, ok := scope.Runaway(err); ok {
				return &Result{Project: p.Project, Findings: finding.List{f}, Stopped: err, options: p.options}, nil
			}
			return nil, err
		}
	}
	return &p.Result, nil
}

// Output is what generated/ should hold, within the run's clusters and services.
func (r *Result) Output() tree.Output {
	out := tree.Output{Clusters: map[string]tree.Content{}, Whole: r.options.everyCluster()}
	for _, c := range r.Clusters {
		out.Clusters[c.Config.Name] = c.Content
	}
	if services := r.withGrounds(r.options.Services); len(services) > 0 {
		out.Only = func(file string) bool {
			return slices.ContainsFunc(services, func(service string) bool { return argocd.Owns(service, file) })
		}
	}
	return out
}

// Cluster returns a compiled cluster, or nil.
func (r *Result) Cluster(name string) *Cluster {
	if i := slices.IndexFunc(r.Clusters, func(c *Cluster) bool { return c.Config.Name == name }); i >= 0 {
		return r.Clusters[i]
	}
	return nil
}

// Bears reports whether a finding may be about a cluster. A definition that does not compile is reported once, but
// clusters in other stages have another copy of it.
func (r *Result) Bears(f finding.Finding, cluster string) bool {
	c := r.Cluster(cluster)
	if f.Cluster != "" || c == nil || !slices.Contains(r.uncompiled, f) {
		return f.Cluster == "" || f.Cluster == cluster
	}
	return slices.ContainsFunc(c.Broken, func(service string) bool { return f.Service == "" || f.Service == service })
}

// Service returns a service that is enabled and compiled, or nil.
func (c *Cluster) Service(name string) *Service {
	if i, ok := slices.BinarySearchFunc(c.Services, name, func(s *Service, name string) int { return cmp.Compare(s.Child.Service, name) }); ok {
		return c.Services[i]
	}
	return nil
}
