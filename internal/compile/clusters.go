package compile

import (
	"context"
	"maps"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/order"
	"github.com/wavegen-dev/wavegen/internal/compile/order/infer"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/limit"
	"github.com/wavegen-dev/wavegen/internal/scope"
)

func (p *pipeline) loadClusters(ctx context.Context) error {
	names, err := scope.Select(p.options.Clusters, p.Project.Clusters, "cluster")
	if err != nil {
		return err
	}
	if _, err := scope.Select(p.options.Services, p.names, "service"); err != nil {
		return err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(p.options.Skip, name) })
	loaded := make([]*Cluster, len(names))
	err = p.pool.Each(ctx, len(names), func(i int, begin limit.Begin) {
		begin(limit.Step{Cluster: names[i]})
		c := &Cluster{names: p.names, units: make([]*Unit, len(p.names))}
		if p.options.Focus != nil {
			c.versions = make([][]version, len(c.names))
		}
		if c.Config, c.findings = p.cluster(p.Project, names[i], p.options.Kubernetes); c.Config != nil {
			c.version, _ = kube.ParseVersion(c.Config.Kubernetes) // the schema has reported a bad one
			c.report(check.UnknownVersion(c.version, c.Config.Tree.At("kubernetes")))
			c.report(p.checker.OwnRules(p.Project).Mistakes(c.Config))
		}
		loaded[i] = c
	})
	if err != nil {
		return err
	}
	for _, c := range loaded {
		if c.Config == nil {
			p.Findings = append(p.Findings, c.findings...)
		} else {
			p.Clusters = append(p.Clusters, c)
		}
	}
	return nil
}

func (p *pipeline) planClusters(ctx context.Context) error {
	return p.pool.Each(ctx, len(p.Clusters), func(i int, _ limit.Begin) {
		c := p.Clusters[i]
		all := c.platform()
		c.order(all)
		for _, u := range c.units {
			if u.Node.Enabled && u.Outline == nil {
				c.Broken = append(c.Broken, u.Node.Name)
			}
		}
		c.report(p.checker.Cluster(check.Whole{Platform: all, Partial: len(c.Broken) > 0, Customs: &c.Customs, Allows: c.allows, Skip: c.skip, Children: c.children(), ChildOf: c.childOf}))
		c.report(c.checkPreviews())
		c.skipUninspected()
		c.applyAllows()
		c.settleServices()
		if !c.findings.HasErrors() && p.options.Focus == nil {
			c.emit()
		}
		c.units = nil
	})
}

func (c *Cluster) children() map[string]string {
	services := make(map[string]string, len(c.units))
	for _, u := range c.units {
		if u.Child != nil {
			services[u.Child.Name] = u.Child.Service
		}
	}
	return services
}

func (c *Cluster) childOf(service string) *argocd.Child {
	i, _ := slices.BinarySearch(c.names, service)
	return c.units[i].Child
}

func (c *Cluster) platform() *infer.Platform {
	var outlines []*outline.Service
	for _, u := range c.units {
		if u.Outline != nil {
			outlines = append(outlines, u.Outline)
		}
	}
	return infer.New(c.Config, c.version, outlines)
}

func (c *Cluster) order(all *infer.Platform) {
	services := make([]order.Service, len(c.units))
	for i, u := range c.units {
		services[i] = u.Node
		c.findings = append(c.findings, u.Findings.In(c.Config.Name, u.Node.Name)...)
		c.skipAll(u.Node.Name, u.Unchecked)
	}
	plan, findings := order.Solve(services, append(c.teamEdges(), c.withoutDropped(all.Edges())...), all.Claims()...)
	c.Plan = plan
	c.report(findings)
}

// report adds findings that already name their service.
func (c *Cluster) report(findings finding.List) {
	for _, f := range findings {
		f.Cluster = c.Config.Name
		c.findings = append(c.findings, f)
	}
}

// skipUninspected counts the sources that were not seen, whether or not their warning is allowed.
func (c *Cluster) skipUninspected() {
	for _, f := range c.findings {
		if f.Code == finding.NotInspected {
			c.skip(finding.Unchecked{Kind: finding.UncheckedSource, What: "a source of " + f.Service, Why: f.Message, Pos: f.Pos, Service: f.Service})
		}
	}
}

// settleServices fills in the default rollout, which depends on what other services declare.
func (c *Cluster) settleServices() {
	depended := map[string]bool{}
	for _, u := range c.units {
		for _, d := range u.Node.DependsOn {
			depended[d.Name] = depended[d.Name] || u.Node.Enabled
		}
	}
	for _, u := range c.units {
		if u.Child == nil {
			continue
		}
		s := &Service{Child: *u.Child, Definition: u.definition, Bundle: u.bundle, output: u.Output}
		if s.Child.Rollout == "" {
			s.Child.Rollout = config.Ordered
			if u.IsWorkload && !u.Node.Critical && len(u.Node.DependsOn) == 0 && !depended[u.Node.Name] {
				s.Child.Rollout = config.Independent
			}
		}
		c.Services = append(c.Services, s)
	}
}

func (c *Cluster) emit() {
	c.Files, c.InPlace = argocd.Umbrella(c.Config), make(map[string]int, 2*len(c.Services))
	maps.Copy(c.Files, argocd.Bootstrap(c.Config))
	for _, t := range c.teamsOn() {
		argocd.AddTeamProject(c.Files, c.Config, t)
	}
	var critical []string
	for _, s := range c.Services {
		if s.Child.Critical {
			critical = append(critical, s.Child.Service)
		}
	}
	places := argocd.Places(c.Plan, critical)
	for _, s := range c.Services {
		s.output.Emit(&c.Content, c.Config, &s.Child, places[s.Child.Service])
		s.output = nil
		s.Child.AddStuckHook(c.Files, c.Config, places[s.Child.Service])
		if c.Config.ArgoCD.Gated() {
			s.Child.AddGate(c.Files, c.Config, c.Plan)
		}
	}
}

func (p *pipeline) gatherFindings(context.Context) error {
	names := make([]check.ApplicationName, 0, len(p.Clusters)*(1+len(p.names)))
	for _, c := range p.Clusters {
		p.Findings = append(p.Findings, c.findings...)
		names = append(names, check.ApplicationName{Name: c.Config.Name, Cluster: c.Config, Pos: c.Config.Tree.Pos})
		for _, s := range c.Services {
			names = append(names, check.ApplicationName{Name: s.Child.Name, Cluster: c.Config, Service: s.Child.Service, Pos: s.Child.NamePos})
		}
	}
	p.Findings = slices.Concat(p.Findings, check.NameConflicts(names), p.projectConflicts())
	p.Findings = slices.Concat(p.Findings, p.Project.Unready(), p.unusedExceptions(), p.unusedGroups())
	if only := p.options.Services; len(only) > 0 {
		p.Findings = slices.DeleteFunc(p.Findings, func(f finding.Finding) bool {
			return f.Severity == finding.Warning && f.Service != "" && !slices.Contains(only, f.Service)
		})
	}
	return nil
}

// unusedGroups needs every cluster to be sure.
func (p *pipeline) unusedGroups() finding.List {
	if !p.options.everyCluster() || p.Findings.HasErrors() {
		return nil
	}
	all := make([]*config.Cluster, len(p.Clusters))
	for i, c := range p.Clusters {
		all[i] = c.Config
	}
	return p.Project.UnusedGroups(all)
}
