package incremental

import (
	"slices"

	"github.com/wavegen-dev/wavegen/internal/compile"
	"github.com/wavegen-dev/wavegen/internal/compile/config"
	"github.com/wavegen-dev/wavegen/internal/compile/incremental/cache"
	"github.com/wavegen-dev/wavegen/internal/repo"
)

// savedInputs is compile.Inputs, with indices for the readings, most of which an entry's units share.
type savedInputs struct {
	Reach    config.Reach
	Cluster  repo.Digest
	Readings []int32 // in savedEntry.Readings
}

func indexOf(read repo.Reading, list *[]repo.Reading, indices map[repo.Reading]int32) int32 {
	i, known := indices[read]
	if !known {
		i = int32(len(*list))
		indices[read], *list = i, append(*list, read)
	}
	return i
}

// note keeps a unit's inputs. A file that changed meanwhile has two answers, which never both hold.
func (t *savedTask) note(in compile.Inputs) savedInputs {
	saved := savedInputs{in.Reach, in.Cluster, make([]int32, len(in.Readings))}
	for i, read := range in.Readings {
		saved.Readings[i] = indexOf(read, &t.readings, t.noted)
	}
	return saved
}

// stillHold reports whether the cluster and the repository give what they gave an earlier run.
func (t *savedTask) stillHold(in savedInputs, c *config.Cluster) bool {
	return in.Cluster == c.Fingerprint(t.service, in.Reach) && !slices.ContainsFunc(in.Readings, func(i int32) bool {
		holds, asked := t.holding[i]
		if !asked {
			holds = t.shared.Holds(t.repo, t.readings[i])
			t.holding[i] = holds
		}
		return !holds
	})
}

// Recaller returns what looks up the inputs that a task's units had when they were last built, by cluster.
// They need not hold any more. It is safe for concurrent use.
func Recaller(cacheDir string) func(compile.Task) map[string]compile.Inputs {
	store := cache.Open(cacheDir, cache.MostBytes)
	return func(task compile.Task) map[string]compile.Inputs {
		if store == nil {
			return nil
		}
		// It is a savedEntry, of which gob skips the rest.
		entry, _ := cache.Get[struct {
			Units    map[string]struct{ Inputs savedInputs }
			Readings []repo.Reading
		}](store, keyOf(task))
		all := make(map[string]compile.Inputs, len(entry.Units))
		for cluster, u := range entry.Units {
			in := compile.Inputs{Reach: u.Inputs.Reach, Cluster: u.Inputs.Cluster, Readings: make([]repo.Reading, len(u.Inputs.Readings))}
			for i, index := range u.Inputs.Readings {
				in.Readings[i] = entry.Readings[index]
			}
			all[cluster] = in
		}
		return all
	}
}
