package limit

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is the garbage that may gather between two collections.
const headroom = 192 << 20

// TuneGC lets a fixed amount of garbage gather, where Go would allow a multiple of the live heap.
// Nearly all that a run allocates is short-lived: a small run then never collects, and a large one
// does not double in size.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		retune(0)
	}
}

// retune runs again after each collection.
func retune(int) {
	const (
		smallestHeap = 4 << 20 // as Go takes it to be
		leastPercent = 40
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*headroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new([64]byte), retune, 0)
}
