package worker

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A worker exits with these statuses when it exceeds a limit. The Go runtime uses 2 for a crash.
const (
	exitMemory   = 71
	exitTooLarge = 72
)

// memoryCheckInterval is how often a job's memory is measured. A job can fill only some tens of MiB in this time.
const memoryCheckInterval = 10 * time.Millisecond

// Parent is a worker's connection to the process that started it.
type Parent struct {
	received chan message
	out      io.Writer
}

// ServeIfWorker never returns in a worker of this pool. In any other process it does nothing.
func (p *Pool[Request, Result]) ServeIfWorker() {
	if os.Getenv(poolVariable) != p.name {
		return
	}
	parent := &Parent{received: make(chan message), out: os.Stdout}
	// Libraries print warnings, which must not be taken for messages or for a crash.
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0) // a nil file discards them too
	os.Stderr = os.Stdout
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// A terminal sends Ctrl-C to the workers too, but the parent decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // on Windows, signal.Ignore would not keep the process alive
	// The job must not keep the checks on memory and on the parent from running.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))

	// Jobs get a goroutine of their own, because this one is locked to its thread during initialization.
	go func() {
		for m := range parent.received {
			p.runJob(m, parent)
		}
	}()
	go parent.receive(bufio.NewReader(os.Stdin))
	if _, err := io.WriteString(parent.out, greeting); err != nil {
		os.Exit(0)
	}
	select {}
}

func (p *Pool[Request, Result]) runJob(m message, parent *Parent) {
	var job jobRequest[Request]
	if err := m.decode(&job); err != nil {
		panic(err)
	}
	debug.SetMaxStack(job.Limits.Stack)
	// The garbage collector works harder from this size on, so that garbage does not count towards the limit.
	debug.SetMemoryLimit(int64(job.Limits.Memory) / 8 * 7)
	check := func() {
		if memoryInUse() > job.Limits.Memory {
			os.Exit(exitMemory)
		}
	}
	stop := every(memoryCheckInterval, check)
	result := p.work(job.Request, parent)
	check()
	parent.send(resultMessage, result)
	stop()
	if memoryInUse() > job.Limits.Memory/4 {
		debug.FreeOSMemory() // the next job must not pay for this one
	}
}

// every calls a function at an interval, until stop is called.
func every(interval time.Duration, call func()) (stop func()) {
	ticker, done := time.NewTicker(interval), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				call()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// memoryInUse returns what the runtime has taken from the operating system and not given back. A huge allocation
// counts at once, before its pages have been touched.
func memoryInUse() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// receive reads even while a job is running, so that the worker exits as soon as the parent has gone.
func (p *Parent) receive(from io.Reader) {
	for {
		m, err := readMessage(from)
		if err != nil {
			os.Exit(0)
		}
		p.received <- m
	}
}

func (p *Parent) send(kind messageKind, value any) {
	m, err := encode(kind, value)
	if errors.Is(err, errTooLarge) {
		os.Exit(exitTooLarge)
	} else if err != nil {
		panic(err)
	}
	if m.writeTo(p.out) != nil {
		os.Exit(0)
	}
}

// Ask passes a question to the answer function of [Pool.Run], and copies what that returns into answer. A job may ask
// only one question at a time.
func (p *Parent) Ask(question, answer any) {
	p.send(questionMessage, question)
	if err := (<-p.received).decode(answer); err != nil {
		panic(err)
	}
}
