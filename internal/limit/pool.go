package limit

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// The default budget for one step: one service's CUE or templates on one cluster.
const (
	StepTime   = 10 * time.Second
	StepMemory = 1 << 30
)

// Pool runs tasks on a bounded number of goroutines, and watches each step's time and memory.
// CUE and Go templates cannot be cancelled, so a runaway step is abandoned: the process must exit.
type Pool struct {
	Workers int
	Time    time.Duration
	Memory  uint64
}

// Step names the work that a task is at.
type Step struct{ Service, Cluster string }

// Runaway says which step went past its budget.
type Runaway struct {
	Step
	Reason string
}

func (r *Runaway) Error() string { return r.Reason }

// Begin starts the budget of a task's next step. A task that never calls it has no budget.
type Begin func(Step)

// running is a step. The watchdog fills in the rest when it first sees it.
type running struct {
	Step
	since time.Time
	cpu   time.Duration
	heap  uint64
}

// Each calls task for 0 to n-1. It returns at once when a step runs away or ctx ends.
func (p Pool) Each(ctx context.Context, n int, task func(i int, begin Begin)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	slots := make([]atomic.Pointer[running], max(1, min(p.Workers, n)))
	var next atomic.Int64
	var workers sync.WaitGroup
	for w := range slots {
		workers.Go(func() {
			defer func() {
				if r := recover(); r != nil {
					stop(crashed(slots[w].Load(), r))
				}
			}()
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				task(i, func(step Step) { slots[w].Store(&running{Step: step}) })
				slots[w].Store(nil)
			}
		})
	}
	done := make(chan struct{})
	go func() { workers.Wait(); close(done) }()
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return context.Cause(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if runaway := p.watch(slots); runaway != nil {
				return runaway
			}
		}
	}
}

func crashed(step *running, cause any) error {
	if step == nil {
		return fmt.Errorf("internal error: %v", cause)
	}
	return fmt.Errorf("internal error in service %q on cluster %q: %v", step.Service, step.Cluster, cause)
}

// watch blames the oldest step, since the heap is shared and a runaway outlasts its neighbours.
func (p Pool) watch(slots []atomic.Pointer[running]) *Runaway {
	now, cpu, heap := time.Now(), processCPU(), bytesIn("objects")
	var oldest *running
	for i := range slots {
		step := slots[i].Load()
		if step == nil {
			continue
		}
		if step.since.IsZero() {
			step.since, step.cpu, step.heap = now, cpu, heap
		}
		if oldest == nil || step.since.Before(oldest.since) {
			oldest = step
		}
	}
	switch {
	case oldest == nil:
	// Both clocks must run out, so that a busy or suspended machine does not fail a sound service.
	case now.Sub(oldest.since) > p.Time && cpu-oldest.cpu > p.Time:
		return &Runaway{oldest.Step, fmt.Sprintf("takes longer than the limit of %s", p.Time)}
	case bytesIn("stacks") > mostStack:
		return &Runaway{oldest.Step, "calls itself without end"}
	case heap > oldest.heap+p.Memory && stillGrown(oldest.heap+p.Memory):
		return &Runaway{oldest.Step, fmt.Sprintf("needs more memory than the limit of %d MiB", p.Memory>>20)}
	}
	return nil
}

// mostStack is well below the size at which Go ends the process.
const mostStack = 200 << 20

// stillGrown tells a step that holds memory from neighbours that have made garbage. It does not wait
// for the collector for ever, as a step that allocates without pause can starve it.
func stillGrown(bound uint64) bool {
	collected := make(chan struct{})
	go func() { runtime.GC(); close(collected) }()
	for {
		select {
		case <-collected:
			return bytesIn("objects") > bound
		case <-time.After(20 * time.Millisecond):
			if bytesIn("objects") > 2*bound {
				return true
			}
		}
	}
}

func bytesIn(class string) uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/" + class + ":bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
