package incremental

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/argocd"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/compile/tree"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// savedUnit is a unit, with what decides whether it still holds.
type savedUnit struct {
	Unit    *compile.Unit
	Inputs  savedInputs
	Rules   string // the digest of the admission rules, if the unit is their verdict
	Files   digest
	Recipe  repo.Digest // random: it tells this build of the unit from any other
	Outline int         // in savedEntry.Outlines, from 1
}

// savedEntry keeps the outlines apart, since gob would write a shared one for each unit.
type savedEntry struct {
	Units    map[string]savedUnit
	Outlines []*outline.Service
	Readings []repo.Reading // of all the units
}

// savedTask is the units of one task, which share a cache entry.
type savedTask struct {
	*earlier
	service  string
	readings []repo.Reading
	noted    map[repo.Reading]int32 // those of readings that this run has added
	holding  map[int32]bool         // of readings, once asked
	key      string
	saved    map[string]savedUnit // by cluster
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
		t.save()
	}
	return units
}

func keyOf(task compile.Task) string {
	return fmt.Sprintf("%s %d %s", task.Service, task.Round, task.Batch)
}

func (e *earlier) load(task compile.Task) *savedTask {
	t := &savedTask{earlier: e, service: task.Service, key: keyOf(task), noted: map[repo.Reading]int32{}, holding: map[int32]bool{}}
	entry, _ := cache.Get[savedEntry](e.store, t.key)
	if slices.ContainsFunc(entry.Outlines, func(s *outline.Service) bool { return !e.restoreSchemas(s) }) {
		entry = savedEntry{}
	}
	if t.saved, t.readings = entry.Units, entry.Readings; t.saved == nil {
		t.saved = map[string]savedUnit{}
	}
	for _, u := range t.saved {
		if u.Outline > 0 {
			u.Unit.Outline = entry.Outlines[u.Outline-1]
		}
	}
	return t
}

// find returns the saved unit for a target, or nil if it must be built.
func (t *savedTask) find(target compile.Target) *compile.Unit {
	saved, ok := t.saved[target.Cluster.Config.Name]
	if !ok || saved.Rules != target.RulesDigest() || t.doubted[placed{target.Cluster.Config.Name, t.service}] ||
		!t.stillHold(saved.Inputs, target.Cluster.Config) || !saved.Unit.Answers.HoldFor(target.Capabilities) {
		return nil
	}
	if saved.Unit.Child != nil {
		page, files := t.ledger.page(target.Cluster.Config.Name), t.part(saved)
		if !page.holds(files, saved.Files) {
			return nil
		}
		saved.Unit.Output = &emitter{page, saved.Recipe, tree.InPlace{Name: files.name, Files: saved.Files.Count}}
	}
	return saved.Unit
}

func (t *savedTask) part(saved savedUnit) part {
	return part{name: argocd.ServiceDir(t.service), recipe: saved.Files.Sum}
}

// add saves a unit, if it can be trusted again.
func (t *savedTask) add(target compile.Target, built compile.Built) *compile.Unit {
	u := built.Unit
	if built.Broken || u.Findings.HasErrors() || holdsValues(u.Child) {
		return u
	}
	saved := savedUnit{Unit: u, Inputs: t.note(built.Inputs()), Rules: target.RulesDigest(), Files: digestOf(built.Files)}
	_, _ = rand.Read(saved.Recipe[:]) // which never fails
	t.saved[target.Cluster.Config.Name], t.changed = saved, true
	if len(built.Files) > 0 {
		page := t.ledger.page(target.Cluster.Config.Name)
		u.Output = &emitter{page, saved.Recipe, page.offer(t.part(saved), built.Files, saved.Files)}
	}
	return u
}

func (t *savedTask) save() {
	entry, indices := savedEntry{Units: make(map[string]savedUnit, len(t.saved))}, map[repo.Reading]int32{}
	for cluster, saved := range t.saved {
		saved.Inputs.Readings = slices.Clone(saved.Inputs.Readings)
		for i, old := range saved.Inputs.Readings {
			saved.Inputs.Readings[i] = indexOf(t.readings[old], &entry.Readings, indices)
		}
		bare := *saved.Unit
		if bare.Outline != nil && !slices.Contains(entry.Outlines, bare.Outline) {
			entry.Outlines = append(entry.Outlines, bare.Outline)
			t.saveSchemas(bare.Outline)
		}
		saved.Outline, saved.Unit = slices.Index(entry.Outlines, bare.Outline)+1, &bare
		bare.Outline, bare.Output, entry.Units[cluster] = nil, nil, saved
	}
	cache.Put(t.store, t.key, entry)
}

// valueFree are the fields of `application` that hold only settings and names.
var valueFree = []string{"project", "destination", "syncPolicy", "ignoreDifferences", "revisionHistoryLimit"}

// holdsValues reports whether an Application carries text of the user's, which the cache must not keep.
func holdsValues(child *argocd.Child) bool {
	return child != nil && (len(child.Metadata.Annotations) > 0 || child.Extra.Get("syncPolicy", "managedNamespaceMetadata", "annotations") != nil ||
		slices.ContainsFunc(child.Extra.Keys(), func(field string) bool { return !slices.Contains(valueFree, field) }))
}
