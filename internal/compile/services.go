package compile

import (
	"context"
	"slices"
	"strings"

	"github.com/wavegen-dev/wavegen/internal/argocd"
	"github.com/wavegen-dev/wavegen/internal/chart"
	"github.com/wavegen-dev/wavegen/internal/check"
	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/manifest"
	"github.com/wavegen-dev/wavegen/internal/order"
	"github.com/wavegen-dev/wavegen/internal/tree"
)

// unit is all that later stages need of one service on one cluster. It holds no objects, so that a
// large fleet fits in memory.
type unit struct {
	Node       order.Service
	Findings   finding.List
	Allow      map[string]finding.Pos
	IsWorkload bool
	Child      *argocd.Child // nil unless the service is enabled and its definition is valid
	Files      tree.Files

	definition *config.Service
	bundle     *manifest.Bundle
}

// task is one service on some clusters. They share a CUE context, which then goes.
type task struct {
	service  int
	clusters []*Cluster
}

func (p *pipeline) buildServices(ctx context.Context) error {
	capabilities := map[*Cluster]chart.Capabilities{}
	for _, c := range p.Clusters {
		if version, err := kube.ParseVersion(c.Config.Kubernetes); err == nil {
			capabilities[c] = chart.Capabilities{Version: version, APIs: kube.Served(version)}
		}
	}
	tasks := p.tasks()
	broken := make([]finding.List, len(tasks))
	err := p.pool.Each(ctx, len(tasks), func(i int, begin limit.Begin) {
		name := p.Project.Services[tasks[i].service]
		begin(limit.Step{Service: name})
		definition, findings := p.Project.Service(name)
		broken[i] = ownedBy(name, findings)
		for _, c := range tasks[i].clusters {
			begin(limit.Step{Service: name, Cluster: c.Config.Name})
			u := &unit{Node: order.Service{Name: name, Enabled: true}}
			if definition != nil {
				p.build(u, definition, c, capabilities[c])
			}
			c.units[tasks[i].service] = u
		}
	})
	if err == nil {
		p.Findings = append(p.Findings, slices.Concat(broken...)...)
	}
	return err
}

// ownedBy names the service in its own files' findings only, so that a shared file's are given once.
func ownedBy(service string, findings finding.List) finding.List {
	for i, f := range findings {
		if strings.HasPrefix(f.Pos.File, config.ServicesDir+"/"+service+"/") {
			findings[i].Service = service
		}
	}
	return findings
}

// tasks splits a service's clusters only where there are too few services to keep every worker busy.
func (p *pipeline) tasks() []task {
	const perWorker = 16
	services := len(p.Project.Services)
	size := max(1, services*len(p.Clusters)/(p.pool.Workers*perWorker))
	var tasks []task
	for service := range services {
		if len(p.Clusters) == 0 {
			tasks = append(tasks, task{service: service})
		}
		for clusters := range slices.Chunk(p.Clusters, size) {
			tasks = append(tasks, task{service, clusters})
		}
	}
	return tasks
}

func (p *pipeline) build(u *unit, definition *config.Definition, c *Cluster, capabilities chart.Capabilities) {
	s, findings := definition.On(c.Config)
	u.Findings, u.Allow, u.IsWorkload = findings, positions(s.Tree.Get("allow")), s.Workload != nil
	u.Node.Enabled, u.Node.Critical, u.Node.Pos = s.Enabled, s.Critical, s.Tree.At("critical")
	for _, d := range s.Tree.Get("dependsOn").Elements() {
		if d.Kind == data.String {
			u.Node.DependsOn = append(u.Node.DependsOn, order.Dependency{Name: d.Text, Pos: d.Pos})
		}
	}
	if !s.Enabled || findings.HasErrors() || capabilities.APIs == nil {
		return
	}
	bundle, findings := p.builder.Build(s, c.Config, capabilities)
	u.Findings = append(u.Findings, findings...)
	if !findings.HasErrors() {
		u.Findings = append(u.Findings, check.Service(check.Subject{Cluster: c.Config, Service: s, Bundle: bundle, Objects: bundle.Objects()})...)
	}
	child := argocd.NewChild(c.Config, s, bundle)
	u.Child, u.Files = &child, argocd.ServiceFiles(s, bundle)
	if p.options.Inspect {
		u.definition, u.bundle = s, bundle
	}
}

// positions gives the line of each key of a map.
func positions(n *data.Node) map[string]finding.Pos {
	if n == nil {
		return nil
	}
	at := map[string]finding.Pos{}
	for key, value := range n.Fields {
		at[key] = value.Pos
	}
	return at
}
