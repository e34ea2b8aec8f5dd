package incremental

import (
	"crypto/rand"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
)

// savedTask is the units of one task, which share a cache entry.
type savedTask struct {
	*earlier
	inquiry
	dir      string // of the service's files, in each cluster's output
	readings readingList
	saved    map[string]*savedUnit // by cluster
	changed  bool
}

// units is the compile.Around that builds only what has changed.
func (e *earlier) units(task compile.Task, build func(compile.Target) compile.Built) []*compile.Unit {
	t := e.load(task)
	units := make([]*compile.Unit, len(task.Targets))
	for i, target := range task.Targets {
		units[i] = t.find(target)
	}
	for i, target := range task.Targets {
		if units[i] == nil {
			e.passedOn(target.Cluster.Config.Name)
			units[i] = t.add(target, build(target))
		}
	}
	if t.changed {
		saved := newEntry(t.saved, t.readings.all)
		for _, s := range saved.Outlines {
			e.saveSchemas(s)
		}
		cache.Put(e.store, keyOf(task), saved)
	}
	return units
}

func (e *earlier) load(task compile.Task) *savedTask {
	saved, _ := cache.Get[entry](e.store, keyOf(task))
	if slices.ContainsFunc(saved.Outlines, func(s *outline.Service) bool { return !e.restoreSchemas(s) }) {
		saved = entry{}
	}
	return &savedTask{
		earlier: e, inquiry: newInquiry(task.Service, saved.Readings, e.shared, e.repo), dir: argocd.ServiceDir(task.Service),
		readings: readingList{all: saved.Readings}, saved: saved.byCluster(),
	}
}

// find returns the saved unit for a target, or nil if it must be built.
func (t *savedTask) find(target compile.Target) *compile.Unit {
	c := target.Cluster.Config
	saved := t.saved[c.Name]
	if saved == nil || saved.shape.Rules != target.RulesDigest() || t.doubted[placed{c.Name, t.service}] ||
		!t.holds(saved, c) || !saved.shape.Unit.Answers.HoldFor(target.Capabilities) {
		return nil
	}
	u := saved.shape.Unit.Named(saved.Application)
	if u.Outline = saved.shape.outline; u.Child != nil {
		page := t.ledger.page(c.Name)
		if !page.holds(t.part(saved), saved.Files) {
			return nil
		}
		u.Output = &emitter{page, saved.Recipe, tree.InPlace{Name: t.dir, Files: saved.Files.Count}}
	}
	return u
}

func (t *savedTask) part(saved *savedUnit) part {
	return part{name: t.dir, paths: saved.shape.Paths, recipe: string(saved.Files.Sum[:])}
}

// add saves a unit, if it can be trusted again.
func (t *savedTask) add(target compile.Target, built compile.Built) *compile.Unit {
	u, cluster := built.Unit, target.Cluster.Config.Name
	if built.Broken || u.Findings.HasErrors() || holdsValues(u.Child) {
		return u
	}
	in := built.Inputs()
	saved := &savedUnit{Cluster: cluster, Fingerprint: in.Cluster, Files: digestOf(built.Files), shape: &shape{
		Unit: u.Named(""), outline: u.Outline, Reach: in.Reach, Rules: target.RulesDigest(), Paths: pathsOf(t.dir, built.Files),
	}}
	for _, read := range in.Readings {
		saved.shape.Readings = append(saved.shape.Readings, t.readings.index(read))
	}
	if u.Child != nil {
		saved.Application = u.Child.Name
	}
	_, _ = rand.Read(saved.Recipe[:]) // which never fails
	t.saved[cluster], t.changed = saved, true
	if len(built.Files) > 0 {
		page := t.ledger.page(cluster)
		u.Output = &emitter{page, saved.Recipe, page.offer(t.part(saved), built.Files, saved.Files)}
	}
	return u
}

// valueFree are the fields of `application` that hold only settings and names.
var valueFree = []string{"project", "destination", "syncPolicy", "ignoreDifferences", "revisionHistoryLimit"}

// holdsValues reports whether an Application carries text of the user's, which the cache must not keep.
func holdsValues(child *argocd.Child) bool {
	return child != nil && (len(child.Metadata.Annotations) > 0 || child.Extra.Get("syncPolicy", "managedNamespaceMetadata", "annotations") != nil ||
		slices.ContainsFunc(child.Extra.Keys(), func(field string) bool { return !slices.Contains(valueFree, field) }))
}
