package compile

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/argocd"
	"github.com/wavegen-dev/wavegen/internal/cache"
	"github.com/wavegen-dev/wavegen/internal/config"
	"github.com/wavegen-dev/wavegen/internal/outline"
	"github.com/wavegen-dev/wavegen/internal/repo"
	"github.com/wavegen-dev/wavegen/internal/tree"
)

// savedUnits is the cache as the pipeline uses it. It keeps no file's content, and so no values: a
// unit is reused only while generated/ still holds its files. All methods accept nil, which is no cache.
type savedUnits struct {
	store   *cache.Store
	inputs  *cache.Inputs
	present *tree.Present
}

func openSaved(r *repo.Repo, options Options) *savedUnits {
	store := cache.Open(options.CacheDir, cache.MostBytes)
	if store == nil || options.Inspect {
		return nil
	}
	return &savedUnits{store, cache.NewInputs(r), tree.NewPresent(r.Root())}
}

func (s *savedUnits) close() {
	if s != nil {
		s.store.Trim()
	}
}

// savedTask is the units of one task, which share a cache entry.
type savedTask struct {
	*savedUnits
	service string
	key     string
	units   map[string]savedUnit // by cluster
	changed bool
}

type savedUnit struct {
	Cluster      cache.Digest
	Inputs       []cache.Input
	InputsDigest cache.Digest
	Unit         *unit
}

func cueInputs(dirs []string) []cache.Input {
	inputs := make([]cache.Input, len(dirs))
	for i, dir := range dirs {
		inputs[i] = cache.Input{Path: dir, OnlyCUE: true}
	}
	return inputs
}

func (s *savedUnits) load(service string, t task) *savedTask {
	if s == nil {
		return nil
	}
	sources, settled := s.inputs.Digest(cueInputs(config.SourceDirs(service)))
	if !settled {
		return nil
	}
	saved := &savedTask{savedUnits: s, service: service, key: fmt.Sprintf("%s %x %d", service, sources, t.round)}
	for _, pair := range t.pairs {
		saved.key += " " + pair.cluster.Config.Name
	}
	var found bool
	if saved.units, found = cache.Get[map[string]savedUnit](s.store, saved.key); !found {
		saved.units = map[string]savedUnit{}
	}
	return saved
}

func (t *savedTask) find(pair pair) *unit {
	if t == nil {
		return nil
	}
	cluster := pair.cluster.Config
	saved, ok := t.units[cluster.Name]
	if !ok || saved.Cluster != cluster.Fingerprint(t.service) || !saved.Unit.Answers.HoldFor(pair.capabilities) {
		return nil
	}
	if digest, settled := t.inputs.Digest(saved.Inputs); !settled || digest != saved.InputsDigest {
		return nil
	}
	if saved.Unit.Child != nil && !t.present.Holds(cluster.Name, argocd.ServiceDir(t.service), saved.Unit.Digest) {
		return nil
	}
	return saved.Unit
}

func (t *savedTask) add(pair pair, u *unit, definition *config.Definition, read []string) {
	if t == nil || u.Findings.HasErrors() || mayHoldSecret(u) {
		return
	}
	saved := savedUnit{Cluster: pair.cluster.Config.Fingerprint(t.service), Inputs: cueInputs(definition.Imported), Unit: u}
	for _, name := range read {
		saved.Inputs = append(saved.Inputs, cache.Input{Path: name})
	}
	var settled bool
	if saved.InputsDigest, settled = t.inputs.Digest(saved.Inputs); settled {
		u.Digest = u.files.Digest()
		t.units[pair.cluster.Config.Name], t.changed = saved, true
	}
}

func (t *savedTask) store() {
	if t != nil && t.changed {
		cache.Put(t.savedUnits.store, t.key, t.units)
	}
}

// secretField matches JSON in which a field that is named like a secret holds text.
var secretField = regexp.MustCompile(`(?i)(password|passwd|token|secret|credentials?|(api|access|private|license)_?key)"(:|,"value":)"[^"]|PRIVATE KEY|://[^/"@]+:[^/"@]+@`)

// mayHoldSecret looks at the only parts of a unit that hold users' values: custom resources, and
// what is merged into the Application.
func mayHoldSecret(u *unit) bool {
	if u.Child == nil || u.Outline == nil {
		return false
	}
	if u.Child.Extra != nil {
		if extra, _ := u.Child.Extra.MarshalJSON(); secretField.Match(extra) || u.Child.Extra.Get("source") != nil || u.Child.Extra.Get("sources") != nil {
			return true
		}
	}
	return slices.ContainsFunc(u.Outline.Objects, func(o *outline.Object) bool { return o.Traits != nil && secretField.MatchString(o.Traits.Custom) })
}
