// Package budget stops a user's script that runs too long or takes too much memory.
//
// Time is counted in instructions, so a script that is stopped on one machine
// is stopped on all. It relies on the interpreter asking its context for Done
// before each instruction, as gopher-lua and gojq do.
package budget

import (
	"context"
	"errors"
	"runtime/metrics"
)

const (
	// maxSteps is about what an interpreter gets through in Argo CD's one second.
	maxSteps = 10_000_000
	// maxGrowth is how far the heap may grow while a script runs.
	maxGrowth = 256 << 20

	// The heap is looked at every calmInterval steps, in which a small value cannot grow
	// huge. Once largeValue has been allocated between two looks, it is looked at every step.
	calmInterval = 24
	largeValue   = 256 << 10
)

// errMemory is the error of a context whose script took too much memory. One
// that took too long has [context.DeadlineExceeded].
var errMemory = errors.New("script used more than 256 MiB of memory")

// Run calls script, which must be repeatable, with a context that ends at the limits.
func Run[T any](script func(*Meter) (T, error)) (result T, err error) {
	// The heap is the whole process's, so only a script that overruns it time
	// and again is the one to blame.
	for range 3 {
		m := newMeter(processHeap())
		if result, err = script(m); !errors.Is(m.err, errMemory) {
			break
		}
	}
	return result, err
}

// heap is a reading in bytes. What is in use falls whenever garbage is swept,
// which can hide a script's growth; what has been allocated only rises.
type heap struct{ inUse, allocated uint64 }

func processHeap() func() heap {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	return func() heap {
		metrics.Read(samples)
		return heap{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
	}
}

// Meter is the context of one run of a script.
type Meter struct {
	context.Context
	// Guard, if set, is asked before each step, and its error ends the script.
	Guard func() error

	read            func() heap
	steps, interval int
	floor           uint64 // the least that was in use
	last            heap
	err             error
}

func newMeter(read func() heap) *Meter {
	now := read()
	return &Meter{Context: context.Background(), read: read, interval: calmInterval, floor: now.inUse, last: now}
}

func (m *Meter) Err() error { return m.err }

func (m *Meter) Done() <-chan struct{} {
	switch m.steps++; {
	case m.err != nil:
	case m.steps >= maxSteps:
		m.err = context.DeadlineExceeded
	case m.steps%m.interval == 0:
		m.look()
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

func (m *Meter) look() {
	now := m.read()
	if now.allocated-m.last.allocated > largeValue {
		m.interval = 1
	}
	m.last, m.floor = now, min(m.floor, now.inUse)
	if now.inUse-m.floor > maxGrowth {
		m.err = errMemory
	}
}
