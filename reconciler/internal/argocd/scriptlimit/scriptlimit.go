// Package scriptlimit stops a user's Lua or jq script that runs too long or uses too much memory.
//
// Time is counted in instructions, so a script that is stopped on one machine is stopped on every machine.
// This relies on the interpreter calling Done on its context before each instruction, as gopher-lua and gojq
// do.
package scriptlimit

import (
	"context"
	"errors"
	"runtime/metrics"
)

const (
	// maxSteps is roughly how many instructions an interpreter runs within Argo CD's timeout of one second.
	maxSteps = 10_000_000
	// maxGrowth is how far the heap may grow while a script runs.
	maxGrowth = 256 << 20

	// The heap is sampled every sampleInterval steps, which is too few for a small value to become huge. Once
	// more than largeAllocation bytes are allocated between two samples, the heap is sampled at every step.
	sampleInterval  = 24
	largeAllocation = 256 << 10
)

// errMemory is the context error of a script that used too much memory. A script that ran too long gets
// [context.DeadlineExceeded].
var errMemory = errors.New("script used more than 256 MiB of memory")

// Run calls script with a context that is cancelled at the limits. script may be called more than once, so it
// must have no side effects.
func Run[T any](script func(*Meter) (T, error)) (result T, err error) {
	// Other goroutines also grow the heap, so a script fails only if it exceeds the memory limit three times in a
	// row.
	for range 3 {
		m := newMeter(processHeapReader())
		if result, err = script(m); !errors.Is(m.err, errMemory) {
			break
		}
	}
	return result, err
}

// heapSample holds heap sizes in bytes. inUse drops when garbage is collected, which can hide a script's
// growth. allocated only increases.
type heapSample struct{ inUse, allocated uint64 }

func processHeapReader() func() heapSample {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	return func() heapSample {
		metrics.Read(samples)
		return heapSample{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
	}
}

// Meter is the context for one run of a script. It counts each call of Done as one step.
type Meter struct {
	context.Context
	// Guard, if set, is called before each step. If it returns an error, the script is stopped.
	Guard func() error

	read            func() heapSample
	steps, interval int
	minInUse        uint64 // the lowest inUse so far
	last            heapSample
	err             error
}

func newMeter(read func() heapSample) *Meter {
	now := read()
	return &Meter{Context: context.Background(), read: read, interval: sampleInterval, minInUse: now.inUse, last: now}
}

func (m *Meter) Err() error { return m.err }

func (m *Meter) Done() <-chan struct{} {
	switch m.steps++; {
	case m.err != nil:
	case m.steps >= maxSteps:
		m.err = context.DeadlineExceeded
	case m.steps%m.interval == 0:
		m.sampleHeap()
	}
	if m.err == nil && m.Guard != nil {
		m.err = m.Guard()
	}
	if m.err == nil {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (m *Meter) sampleHeap() {
	now := m.read()
	if now.allocated-m.last.allocated > largeAllocation {
		m.interval = 1
	}
	m.last, m.minInUse = now, min(m.minInUse, now.inUse)
	if now.inUse-m.minInUse > maxGrowth {
		m.err = errMemory
	}
}
