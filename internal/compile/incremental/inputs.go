package incremental

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// readingList numbers readings. A file that changed during a run has two, which never both hold.
type readingList struct {
	all   []repo.Reading
	added map[repo.Reading]int32
}

func (l *readingList) index(read repo.Reading) int32 {
	i, known := l.added[read]
	if !known {
		if l.added == nil {
			l.added = map[repo.Reading]int32{}
		}
		i = int32(len(l.all))
		l.added[read], l.all = i, append(l.all, read)
	}
	return i
}

// inquiry puts each reading of an entry to a repository once.
type inquiry struct {
	service string
	holding func(int32) bool
}

func newInquiry(service string, readings []repo.Reading, shared *compile.Shared, r *repo.Repo) inquiry {
	asked, holds := make([]bool, len(readings)), make([]bool, len(readings))
	return inquiry{service, func(i int32) bool {
		if !asked[i] {
			asked[i], holds[i] = true, shared.Holds(r, readings[i])
		}
		return holds[i]
	}}
}

// holds reports whether the cluster and the repository give what they gave when a unit was built.
func (q inquiry) holds(u *savedUnit, c *config.Cluster) bool {
	return u.Fingerprint == c.Fingerprint(q.service, u.shape.Reach) && !slices.ContainsFunc(u.shape.Readings, func(i int32) bool { return !q.holding(i) })
}

// Recollection is the inputs that a task's units had when they were last built.
type Recollection struct {
	service  string
	units    map[string]*savedUnit
	readings []repo.Reading
}

// Recaller returns what looks up a task's Recollection. It is safe for concurrent use.
func Recaller(cacheDir string) func(compile.Task) Recollection {
	store := cache.Open(cacheDir, cache.MostBytes)
	return func(task compile.Task) Recollection {
		if store == nil {
			return Recollection{}
		}
		// It is an entry, of which gob skips the rest.
		saved, _ := cache.Get[struct {
			Units  []savedUnit
			Shapes []struct {
				Reach    config.Reach
				Readings []int32
			}
			Readings []repo.Reading
		}](store, keyOf(task))
		e := entry{Units: saved.Units}
		for _, s := range saved.Shapes {
			e.Shapes = append(e.Shapes, &shape{Reach: s.Reach, Readings: s.Readings})
		}
		return Recollection{task.Service, e.byCluster(), saved.Readings}
	}
}

// In returns what reports whether a cluster of a repository has the inputs that are recalled for its name.
func (m Recollection) In(r *repo.Repo, shared *compile.Shared) func(*config.Cluster) bool {
	q := newInquiry(m.service, m.readings, shared, r)
	return func(c *config.Cluster) bool { return m.units[c.Name] != nil && q.holds(m.units[c.Name], c) }
}
