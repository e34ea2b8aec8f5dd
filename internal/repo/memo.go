package repo

import "github.com/wavegen-dev/wavegen/internal/memo"

// Memo does work that reads the repository once for each key, and counts what it read among the
// Readings of every view that asks. A plain memo.Table would count it for the first alone, and the cache
// would then miss changes. It is safe for concurrent use, and its zero value is ready.
type Memo[K comparable, V any] struct{ table memo.Table[K, recorded[V]] }

type recorded[V any] struct {
	value  V
	err    error
	record *record
}

// Get returns the result for key. work must read through the view that it is given.
func (m *Memo[K, V]) Get(r *Repo, key K, work func(*Repo) (V, error)) (V, error) {
	done := m.table.Get(key, 0, func() recorded[V] {
		view := r.Recording()
		value, err := work(view)
		return recorded[V]{value, err, view.record}
	})
	if r.record != nil {
		r.record.include(done.record)
	}
	return done.value, done.err
}
