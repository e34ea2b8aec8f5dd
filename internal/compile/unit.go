package compile

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/check"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest"
	"github.com/wavegen-dev/wavegen/internal/compile/manifest/helm"
	"github.com/wavegen-dev/wavegen/internal/compile/order"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/kube"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// Unit is all that later stages need of one service on one cluster. It holds no objects, so that a
// large fleet fits in memory. A cache can keep its exported fields, all but Output.
type Unit struct {
	Node          order.Service
	Findings      finding.List
	Unchecked     []finding.Unchecked // the cluster fills in its own name and the service's
	Allow         map[string]allowance
	IndependentOf map[string]finding.Pos
	Team          string
	IsWorkload    bool
	Bases         []string // the services that it extends
	Hosts         []string
	PreviewPos    finding.Pos // zero unless it is a preview
	Answers       helm.Answers
	Child         *argocd.Child    // nil unless the service is enabled and its definition is valid
	Outline       *outline.Service // nil unless all its objects are known
	Output        Emitter          // nil where Child is

	definition *config.Service
	bundle     *manifest.Bundle
}

// Named returns a copy whose Application has another name, and that has no outline, output or objects.
func (u *Unit) Named(application string) *Unit {
	bare := *u
	bare.Outline, bare.Output, bare.definition, bare.bundle = nil, nil, nil, nil
	if u.Child != nil {
		bare.Child = new(*u.Child)
		bare.Child.Name = application
	}
	return &bare
}

// buildUnit makes the unit of a service on one cluster. definition is nil if it does not compile.
func (p *pipeline) buildUnit(r *repo.Repo, service string, definition *config.Definition, rules *check.OwnRules, target Target) Built {
	u, c := &Unit{Node: order.Service{Name: service, Enabled: true}}, target.Cluster
	if definition == nil {
		return Built{Unit: u, Broken: true}
	}
	s, findings := definition.On(c.Config)
	u.declare(s)
	u.Bases = definition.Bases()
	if u.Findings = findings; !s.Enabled || findings.HasErrors() || c.version.Minor == 0 {
		return Built{Unit: u}
	}
	u.Findings = append(u.Findings, definition.HiddenReleases(s, c.Config)...)
	if p.dry {
		u.Findings = append(u.Findings, p.builder.Read(r, s, c.Config, target.Capabilities)...)
		return Built{Unit: u}
	}
	bundle, findings := p.builder.Build(r, s, c.Config, target.Capabilities)
	u.Findings, u.Answers = append(u.Findings, findings...), bundle.Answers
	child := argocd.NewChild(c.Config, s, bundle, p.sizes)
	if !slices.ContainsFunc(findings, incomplete) {
		subject := check.Subject{Cluster: c.Config, Version: c.version, Service: s, Bundle: bundle, Objects: bundle.Objects(), Child: &child}
		breaches, undecided := rules.Service(subject)
		u.Findings, u.Unchecked = slices.Concat(u.Findings, p.checker.Service(subject), breaches), append(u.Unchecked, undecided...)
		u.Outline = p.outliner.Service(s, bundle)
		u.Node.HasPods = bundle.Partial() || slices.ContainsFunc(u.Outline.Objects, func(o *outline.Object) bool { return o.Pod != nil })
	}
	if len(u.Findings) > 0 {
		u.Findings = u.Findings.Without(bundle.Secrets())
	}
	u.Child, u.Hosts = &child, kube.Hosts(bundle.Objects())
	if p.options.keeps(c.Config.Name, service) {
		u.definition, u.bundle = s, bundle
	}
	files := argocd.ServiceFiles(s, bundle)
	u.Findings = append(u.Findings, check.ManifestSize(s, files)...)
	if c.Config.ArgoCD.Gated() {
		child.Content = argocd.ContentOf(bundle, files)
	}
	u.Output = allFiles{files.Pack()}
	return Built{Unit: u, Files: files}
}

// incomplete is true of an error that leaves a bundle without some of its objects.
func incomplete(f finding.Finding) bool {
	return f.Severity == finding.Error && (f.Firm || !f.Code.Allowable())
}

// declare takes what a definition says of itself. That is read from its tree, so that a service
// with other mistakes still has its dependencies checked.
func (u *Unit) declare(s *config.Service) {
	u.Allow, u.IndependentOf, u.IsWorkload = allowances(s.Tree.Get("allow")), positions(s.Tree.Get("independentOf")), s.Workload != nil
	u.Node.Enabled, u.Node.Critical, u.Node.Pos = s.Enabled, s.Critical, s.Tree.At("critical")
	u.Team, u.PreviewPos = s.Team, s.Tree.Get("preview").At()
	for _, d := range s.Tree.Get("dependsOn").Elements() {
		if d.Kind == data.String {
			u.Node.DependsOn = append(u.Node.DependsOn, order.Dependency{Name: d.Text, Pos: d.Pos})
		}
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
