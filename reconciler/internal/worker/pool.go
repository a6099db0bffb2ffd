// Package worker runs code that a user's input controls in other processes, with limits on time, memory and stack.
//
// Go cannot stop a goroutine, cap its memory or recover from a stack overflow, but it can end a process. A worker is
// the running program itself, started again with an environment variable that names a [Pool]. It begins to serve while
// the pool's package is initialized, so it never reaches main or TestMain, and no program needs any set-up.
//
// A worker runs one job at a time, and is then kept for the next. It exits when its standard input is closed, which
// the operating system does when the parent ends for any reason.
package worker

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

// idleTimeout is how long a worker is kept without a job.
const idleTimeout = 30 * time.Second

// Pool runs one function in workers. Requests and results are copied between the processes, so they must be plain
// data. In a field of type any, an integer arrives as an int64, a list as a []any and a map as a map[string]any.
type Pool[Request, Result any] struct {
	name string
	work func(Request, *Parent) Result
	// slots has an item for each job that is computing, which bounds the memory of all workers together.
	slots chan struct{}

	prestart sync.Once

	mu   sync.Mutex
	idle []*process
}

// NewPool returns a pool with a name that no other has. The package that declares it must call
// [Pool.ServeIfWorker] from its init function.
func NewPool[Request, Result any](name string, work func(Request, *Parent) Result) *Pool[Request, Result] {
	// With at least two slots, one job that never ends does not hold up the others.
	return &Pool[Request, Result]{name: name, work: work, slots: make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), 4))}
}

// Run runs one job. It calls answer for each [Parent.Ask], on the calling goroutine. The error is a [*LimitError] if
// the job is to blame. Any other error says nothing about the job's input.
func (p *Pool[Request, Result]) Run(limits Limits, request Request, answer func(*Question) any) (Result, error) {
	var result Result
	first, err := encode(jobMessage, jobRequest[Request]{limits, request})
	if err != nil {
		return result, err
	}
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	worker, err := p.take()
	if err != nil {
		return result, fmt.Errorf("cannot start a worker process: %w", err)
	}
	reusable := false
	defer func() {
		if reusable {
			p.keep(worker)
		} else {
			worker.stop()
		}
	}()
	j := job{worker: worker, limits: limits, slots: p.slots}
	last, err := j.run(first, answer)
	if err != nil {
		return result, err
	}
	reusable = true
	err = last.decode(&result)
	return result, err
}

// Prestart starts a worker in the background, for a job that is likely to come. Only the first call does anything.
func (p *Pool[Request, Result]) Prestart() {
	p.prestart.Do(func() {
		go func() {
			if worker, err := p.take(); err == nil { // a job would report the error
				p.keep(worker)
			}
		}()
	})
}

// take returns the worker that was used last, so that the others can reach their idle timeout. It starts one if none
// is idle.
func (p *Pool[Request, Result]) take() (*process, error) {
	p.mu.Lock()
	for len(p.idle) > 0 {
		worker := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if worker.idleTimer.Stop() && !worker.hasExited() {
			p.mu.Unlock()
			return worker, nil
		}
		worker.stop()
	}
	p.mu.Unlock()
	return start(p.name)
}

func (p *Pool[Request, Result]) keep(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
	worker.idleTimer = time.AfterFunc(idleTimeout, func() {
		p.mu.Lock()
		p.idle = slices.DeleteFunc(p.idle, func(other *process) bool { return other == worker })
		p.mu.Unlock()
		worker.stop()
	})
}
