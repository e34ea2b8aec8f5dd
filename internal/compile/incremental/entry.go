package incremental

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/order/outline"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// entry is the units of one task, as the cache holds them. gob would write what they share once for each, so they refer to it by index.
type entry struct {
	Units    []savedUnit
	Shapes   []*shape
	Outlines []*outline.Service
	Readings []repo.Reading
}

// savedUnit is what a unit has of its own on one cluster.
type savedUnit struct {
	Cluster     string
	Application string
	Fingerprint repo.Digest // of the cluster
	Files       digest
	Recipe      repo.Digest // random: it tells this build of the unit from any other
	Shape       int         // in entry.Shapes

	shape *shape
}

// shape is the rest of a unit, which is often the same on many clusters. It is never changed.
type shape struct {
	Unit     *compile.Unit // bare
	Outline  int           // in entry.Outlines, from 1
	Reach    config.Reach
	Readings []int32 // in entry.Readings
	Rules    string  // the digest of the admission rules, if the unit is their verdict
	Paths    string  // as in part

	outline *outline.Service
}

func keyOf(task compile.Task) string {
	return fmt.Sprintf("%s %d %s", task.Service, task.Round, task.Batch)
}

// byCluster follows the indices.
func (e entry) byCluster() map[string]*savedUnit {
	for _, s := range e.Shapes {
		if s.Outline > 0 {
			s.outline = e.Outlines[s.Outline-1]
		}
	}
	units := make(map[string]*savedUnit, len(e.Units))
	for i := range e.Units {
		u := &e.Units[i]
		units[u.Cluster], u.shape = u, e.Shapes[u.Shape]
	}
	return units
}

// newEntry keeps, of the readings, only those that the units refer to.
func newEntry(units map[string]*savedUnit, readings []repo.Reading) entry {
	var e entry
	var kept readingList
	outlines := map[*outline.Service]int{}
	for _, cluster := range slices.Sorted(maps.Keys(units)) {
		u, s := *units[cluster], *units[cluster].shape
		if s.outline != nil && outlines[s.outline] == 0 {
			e.Outlines = append(e.Outlines, s.outline)
			outlines[s.outline] = len(e.Outlines)
		}
		s.Outline, s.outline, s.Readings = outlines[s.outline], nil, slices.Clone(s.Readings)
		for i, old := range s.Readings {
			s.Readings[i] = kept.index(readings[old])
		}
		if len(e.Shapes) == 0 || !reflect.DeepEqual(&s, e.Shapes[len(e.Shapes)-1]) {
			e.Shapes = append(e.Shapes, &s)
		}
		u.Shape = len(e.Shapes) - 1
		e.Units = append(e.Units, u)
	}
	e.Readings = kept.all
	return e
}
