package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/wavegen-dev/wavegen/internal/compile/config/loader"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/release"
)

// Definition is a compiled service package, ready to be evaluated for any cluster. It has a CUE
// context of its own, so it is not safe for concurrent use.
type Definition struct {
	Name string
	Uses []Use
	// Root is where its files are, and Record is that of its release. In the first stage, both are zero.
	Root   release.Root
	Record release.Record
	// PreviewOn is the cluster of a preview, and "" for any other service.
	PreviewOn string

	dir      string // under services/; it differs from Name in a base
	base     *Definition
	extends  *data.Node // the field that names base
	project  *Project
	files    loader.Loader
	home     finding.Pos
	root     loader.Package
	policy   *policy // nil until an override needs it
	naming   *naming // nil until a cluster has many references
	shared   bool    // files in an ancestor directory apply to it
	abridged bool    // as in loader.Sources
	last     *evaluation
	// inherited is the fields with a default that the base had for last.
	inherited *data.Node
}

// Service compiles a service's package. The result is nil if it does not compile.
func (p *Project) Service(name string) (*Definition, finding.List) {
	if TeamOfGround(name) != "" {
		return &Definition{Name: name, project: p}, nil
	}
	record, findings := p.Record(name)
	files, broken := p.filesOf(name)
	if findings = append(findings, broken...); len(findings) > 0 {
		return nil, findings
	}
	d := &Definition{Name: name, Root: p.RootOf(name), Record: record, dir: name, project: p, files: files}
	if findings = d.compile(nil); len(findings) > 0 {
		return nil, findings
	}
	return d, nil
}

// compile reads the directory, and those of its bases. through lists the services that have led to it.
func (d *Definition) compile(through []string) finding.List {
	src, findings := d.files.Sources(services, d.dir)
	if len(findings) > 0 {
		return findings
	}
	d.home, d.shared, d.abridged = src.Home, src.Shared(), src.Abridged
	if findings = src.StrayFields(); len(findings) > 0 {
		return findings
	}
	if findings = d.build(src); len(findings) > 0 || d.root.Literal("extends") == nil {
		return findings
	}
	return d.extend(through)
}

func (d *Definition) build(src loader.Sources) (findings finding.List) {
	if d.dir != d.Name {
		src.Rename(d.dir, d.Name)
	}
	src.TakeBulk()
	d.Uses = src.Uses(d.Name)
	d.root, findings = src.Build(map[string]string{"name": d.Name}, defaultsRead(src, serviceDefaults(d.Name))...)
	return findings
}

// Files lists the CUE files that the definition is made of, with those that it imports and those of its bases.
func (d *Definition) Files() []string {
	if d.base == nil {
		return d.root.Files
	}
	return slices.Concat(d.root.Files, d.base.Files())
}

// defaultsRead lists the fields with a default that the files read, and that wavegen may thus fill in.
func defaultsRead(src loader.Sources, defaults *data.Node) []string {
	return slices.DeleteFunc(src.Reads(), func(field string) bool { return defaults.Get(field) == nil })
}

// On returns the service as it is on a cluster. If it is disabled there, or the findings hold an
// error, only Name, Enabled and Tree can be relied on.
func (d *Definition) On(c *Cluster) (*Service, finding.List) {
	if TeamOfGround(d.Name) != "" {
		return d.groundOn(c), nil
	} else if d.PreviewOn != "" && d.PreviewOn != c.Name {
		return &Service{Name: d.Name, Root: d.Root, Tree: data.NewMap(d.home)}, nil
	}
	result := d.layered(c)
	tree, problems := result.tree, result.own
	enabled := tree.Get("enabled").Str() != "false"
	if enabled {
		problems = d.last.explainUndefined(problems, d.Uses, c)
	}
	problems = append(problems, result.added...)
	if tree.Kind == data.Map {
		problems = services.Schema.Validate(tree, problems)
	}
	var findings finding.List
	for _, p := range problems {
		if enabled || !p.Incomplete {
			findings = append(findings, p.Finding)
		}
	}
	if !findings.HasErrors() {
		findings = append(findings, d.checkLiterals(tree)...)
	}
	if !enabled || findings.HasErrors() {
		return &Service{Name: d.Name, Team: result.member.team, Enabled: enabled, Root: d.Root, Tree: inRelease(tree, d.Root)}, findings
	}
	s := &Service{Enabled: true, Namespace: d.Name, Wait: true, Timeout: Duration(10 * time.Minute), Root: d.Root, Bases: d.Bases(), Tree: inRelease(tree, d.Root)}
	findings = slices.Concat(findings, s.decode(), s.takeUnset(result.unset, d.project.Repo), s.checkMetadata())
	s.Team = result.member.team
	findings = append(findings, s.checkTeam(c, result.member.pos)...)
	if s.Preview != nil {
		d.settlePreview(s, result.written)
	}
	if d.shared && d.base != nil {
		findings = append(findings, d.origin().checkPolicy(c, tree.With("extends", nil).With("preview", nil), tree)...)
	} else if d.shared && len(c.Layers(d.Name)) > 0 {
		findings = append(findings, d.checkPolicy(c, tree, c.Overrides(d.Name))...)
	}
	return s, append(findings, s.checkRules(d.Name, c)...)
}

// refresh evaluates the files, unless the last evaluation holds. What a base gives takes the place of the defaults.
func (d *Definition) refresh(view, inherited *data.Node) {
	var given *data.Node
	if inherited != nil {
		for field := range serviceDefaults(d.Name).Fields {
			given = given.With(field, inherited.Get(field))
		}
	}
	if d.last == nil || !data.Equal(d.last.view, view) || !data.Equal(d.inherited, given) {
		d.inherited = given
		d.last = d.evaluate(view)
	}
}

func (d *Definition) evaluate(view *data.Node) *evaluation {
	filled := d.root.WithCluster(view)
	e := d.export(filled, view)
	// A file may read a field that only has a default, as in `if service.critical`.
	defaults := data.Merge(serviceDefaults(d.Name), d.inherited, data.AllNulls)
	for slices.ContainsFunc(e.problems, func(p loader.Problem) bool { return defaults.Get(p.Undefined) != nil }) {
		for _, p := range e.problems {
			if value := defaults.Get(p.Undefined); value != nil && e.tree.Get(p.Undefined) == nil {
				filled = filled.With(value, p.Undefined)
			}
			delete(defaults.Fields, p.Undefined)
		}
		e = d.export(filled, view)
	}
	e.supplying = func(view *data.Node) []loader.Problem { return d.evaluate(view).problems }
	return e
}

func (d *Definition) export(root loader.Package, view *data.Node) *evaluation {
	tree, problems := root.Export()
	tree.Pos = d.home
	for i, p := range problems {
		if slices.Equal(p.Path, []string{"name"}) {
			problems[i].Hint = "the directory gives the name; see namespace, helm.release and applicationName"
		} else if p.Undefined != "" && path.Dir(p.Pos.File) != path.Dir(d.home.File) {
			problems[i].Hint = fmt.Sprintf("if %s is a parameter of a template, give it at %s", p.Undefined, d.home)
		}
	}
	return &evaluation{view: view, filled: root, tree: tree, problems: problems}
}

func serviceDefaults(name string) *data.Node {
	return data.From(map[string]any{
		"enabled": true, "namespace": name, "dependsOn": []any{}, "critical": false, "wait": true, "timeout": "10m",
	}, finding.Pos{})
}

func (s *Service) decode() finding.List {
	findings := decode(s.Tree.With("helm", nil).With("charts", nil).With("resources", nil).With("objects", nil), s)
	if s.Workload != nil {
		s.Workload.setDefaults(s.Name)
	}
	s.Namespace = cmp.Or(s.Tree.Get("application", "destination", "namespace").Str(), s.Namespace)
	add := func(key string, tree *data.Node) {
		chart := Chart{Key: key, Tree: tree}
		findings = append(findings, decode(tree.With("values", nil), &chart)...)
		chart.Release = cmp.Or(chart.Release, s.Name)
		if chart.Repo != "" {
			chart.Chart = cmp.Or(chart.Chart, key)
		}
		s.Charts = append(s.Charts, chart)
	}
	if helm := s.Tree.Get("helm"); helm != nil {
		add("", helm)
	}
	for _, key := range s.Tree.Get("charts").Keys() {
		add(key, s.Tree.Get("charts", key))
	}
	return findings
}
