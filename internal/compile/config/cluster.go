package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile/config/loader"
	"github.com/wavegen-dev/wavegen/internal/data"
	"github.com/wavegen-dev/wavegen/internal/finding"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/suggest"
)

// RefsFile is the path of a cluster's snapshot of references.
func RefsFile(cluster string) string { return path.Join(ClustersDir, cluster, "refs.json") }

// Cluster evaluates a cluster. With errors, the result holds what could be evaluated, so that
// services can still be checked against it; it is nil if nothing could.
func (p *Project) Cluster(name string) (*Cluster, finding.List) {
	c, findings := p.cluster(name)
	return c, findings.In(name, "")
}

func (p *Project) cluster(name string) (*Cluster, finding.List) {
	m, findings := p.startMerge(name)
	if m == nil {
		return nil, findings
	}
	if broken := m.loadGroups(p); len(broken) > 0 {
		return nil, append(findings, broken...)
	}
	findings = append(findings, m.settle()...)
	c := &Cluster{Name: name, Tree: m.tree, serviceNames: p.Services, digest: &treeDigest{}}
	for _, problem := range m.problems(c) {
		if len(problem.Path) >= 2 && problem.Path[0] == "refs" {
			problem.Finding = c.brokenRef(problem, m.defaults.Get("refs"))
		}
		findings = append(findings, problem.Finding)
	}
	for _, part := range append(slices.Clip(m.groups), m.whole) {
		findings = append(findings, part.missedServices(p.Services)...)
	}
	findings = append(findings, p.unknownOverrides(c)...)
	if undecoded := decode(c.Tree.With("refs", nil).With("vars", nil), c); !findings.HasErrors() {
		findings = append(findings, undecoded...)
	}
	c.Stage = c.Tree.Get("stage").Str() // even if another field has a mistake
	c.Releases = p.releasesOf(c.Stage)
	c.ArgoCD.Managed = c.ArgoCD.Managed || IsARN(c.Server)
	return c, slices.Concat(findings, c.checkRules(), p.unknownStage(c), p.readTeams(c))
}

// Refs reads a cluster's snapshot of references. A cluster without one has none.
func (p *Project) Refs(cluster string) (*data.Node, error) {
	file := RefsFile(cluster)
	text, err := p.Repo.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return data.NewMap(finding.Pos{}), nil
	} else if err != nil {
		return nil, err
	}
	refs, err := data.ParseJSON(file, text)
	if err == nil && refs.Kind != data.Map {
		err = &repo.FileError{Pos: refs.Pos, Err: errors.New("references must be one JSON object, from name to value")}
	}
	return refs, err
}

func clusterDefaults(name string, refs *data.Node, home finding.Pos) *data.Node {
	return data.From(map[string]any{
		"name":   name,
		"repo":   map[string]any{"revision": "HEAD", "path": ""},
		"server": InCluster,
		"argocd": map[string]any{"namespace": "argocd"},
		"vars":   map[string]any{},
	}, home).With("refs", refs)
}

// brokenRef places a reference that breaks its constraint at its line in refs.json.
func (c *Cluster) brokenRef(p loader.Problem, refs *data.Node) finding.Finding {
	value := refs.Get(p.Path[1:]...)
	if value == nil {
		if p.Incomplete {
			return c.lacks(Use{Path: p.Path, Pos: p.Pos})
		}
		return p.Finding
	}
	f := p.Finding
	f.Pos, f.Hint = value.Pos, "it is "+loader.Describe(value)+"; the constraint is at "+p.Pos.String()
	return f
}

func (p *Project) unknownOverrides(c *Cluster) finding.List {
	var findings finding.List
	for _, t := range c.tiers {
		for _, name := range slices.Sorted(maps.Keys(t.services)) {
			if _, known := slices.BinarySearch(p.Services, name); !known {
				findings = append(findings, finding.Errorf(finding.InvalidDefinition, t.services[name].Tree.Pos, "override of the unknown service %q", name).
					WithHint(suggest.Hint(name, p.Services, "the services are")).About(finding.UnknownService, name))
			}
		}
	}
	return findings
}

// missingPart is path up to its first step that the cluster lacks, or nil if it lacks none.
func (c *Cluster) missingPart(path []string) []string {
	for i := range path {
		value := c.Tree.Get(path[:i+1]...)
		if value == nil || (path[0] == "refs" && i > 0 && loader.Blank(value)) {
			return path[:i+1]
		}
	}
	return nil
}

// lacks reports a read of something that the cluster does not have.
func (c *Cluster) lacks(use Use) finding.Finding {
	missing := c.missingPart(use.Path)
	if missing == nil {
		missing = use.Path
	}
	name, siblings := missing[len(missing)-1], c.Tree.Get(missing[:len(missing)-1]...).Keys()
	if use.Ref() == "" {
		hint := suggest.Hint(name, siblings, "it has")
		if len(missing) == 1 && slices.Contains(loader.ClusterSchema.Fields(), name) || hint == "" {
			hint = "set it in the cluster's file"
		}
		return finding.Errorf(finding.InvalidDefinition, use.Pos, "#cluster.%s is not set", data.FormatPath(missing)).WithHint(hint)
	}
	state, hint := "is not in refs.json", "have its source output it, and run `wavegen refs pull`"
	if value := c.Tree.Get(missing...); value.Is(data.Null) {
		state = "is null in refs.json"
	} else if value != nil && value.Kind != data.Invalid && loader.Blank(value) {
		state = "is empty in refs.json"
		hint = fmt.Sprintf("give it a value at its source; if empty is right, write a default: *#cluster.%s | %s", data.FormatPath(missing), empty(value))
	} else if closest := suggest.Closest(name, siblings); closest != "" {
		hint = fmt.Sprintf("did you mean %q?", closest)
	}
	ref := data.FormatPath(missing[1:])
	return finding.Errorf(finding.MissingRef, use.Pos, "the reference %s %s", ref, state).WithHint(hint).About(finding.LackedRef, ref)
}

func empty(n *data.Node) string {
	encoded, _ := n.MarshalJSON()
	return string(encoded)
}
