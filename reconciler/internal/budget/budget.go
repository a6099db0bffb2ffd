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

	// The heap is looked at often enough to catch a value that doubles every few steps.
	calmInterval, alertInterval = 24, 3
	alertGrowth                 = 64 << 10
)

// errMemory is the error of a context whose script took too much memory. One
// that took too long has [context.DeadlineExceeded].
var errMemory = errors.New("script used more than 256 MiB of memory")

// Run calls script, which must be repeatable, with a context that ends at the limits.
func Run[T any](script func(context.Context) (T, error)) (result T, err error) {
	// The heap is the whole process's, so only a script that overruns it time
	// and again is the one to blame.
	for range 3 {
		m := &meter{Context: context.Background(), nextLook: calmInterval}
		m.sample[0].Name = "/memory/classes/heap/objects:bytes"
		if result, err = script(m); !errors.Is(m.err, errMemory) {
			break
		}
	}
	return result, err
}

type meter struct {
	context.Context
	steps, nextLook int
	sample          [1]metrics.Sample
	floor, last     uint64 // the heap at its lowest, and at the last look
	err             error
}

func (m *meter) Err() error { return m.err }

func (m *meter) Done() <-chan struct{} {
	if m.steps++; m.err == nil && m.steps >= m.nextLook {
		m.look()
	}
	if m.err == nil {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (m *meter) look() {
	metrics.Read(m.sample[:])
	heap := m.sample[0].Value.Uint64()
	if m.floor == 0 || heap < m.floor {
		m.floor = heap
	}
	m.nextLook = m.steps + calmInterval
	if heap > m.last+alertGrowth {
		m.nextLook = m.steps + alertInterval
	}
	m.last = heap
	switch {
	case heap-m.floor > maxGrowth:
		m.err = errMemory
	case m.steps >= maxSteps:
		m.err = context.DeadlineExceeded
	case m.nextLook > maxSteps:
		m.nextLook = maxSteps
	}
}
