// Package memo does identical work once in a run.
package memo

import "sync"

// Table remembers results by key. It is safe for concurrent use, and its zero value is ready.
type Table[K comparable, V any] struct {
	// Budget bounds the sum of the entries' costs; past it, the table starts afresh. Zero is no bound.
	Budget int

	mu      sync.Mutex
	entries map[K]func() V
	spent   int
}

// Get returns the result for key. Callers that ask at the same time wait for one computation.
func (t *Table[K, V]) Get(key K, cost int, compute func() V) V {
	t.mu.Lock()
	entry, ok := t.entries[key]
	if !ok {
		if t.entries == nil || (t.Budget > 0 && t.spent+cost > t.Budget) {
			t.entries, t.spent = map[K]func() V{}, 0
		}
		entry = sync.OnceValue(compute)
		t.entries[key] = entry
		t.spent += cost
	}
	t.mu.Unlock()
	return entry()
}

// Result is a value or the error that stands in its place.
type Result[V any] struct {
	Value V
	Err   error
}

// Try is Get for work that can fail. A failure is remembered too.
func Try[K comparable, V any](t *Table[K, Result[V]], key K, cost int, compute func() (V, error)) (V, error) {
	result := t.Get(key, cost, func() Result[V] {
		value, err := compute()
		return Result[V]{value, err}
	})
	return result.Value, result.Err
}
