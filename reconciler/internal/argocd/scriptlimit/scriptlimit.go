// Package scriptlimit stops a user's Lua or jq script that runs too long or uses too much memory.
//
// Time is counted in instructions, so a script that is stopped on one machine is stopped on every machine. One
// instruction can call a built-in function that takes any amount of time or memory, so scripts also run in worker
// processes.
package scriptlimit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// maxSteps is roughly how many instructions an interpreter runs within Argo CD's timeout of one second.
const maxSteps = 10_000_000

// Limits bound one run of a script. The time is far more than maxSteps instructions take.
var Limits = worker.Limits{Time: 20 * time.Second, Memory: 256 << 20, Stack: 64 << 20}

// Call is one run of a script on an object.
type Call struct {
	Script   string
	OpenLibs bool
	Object   map[string]any
	Now      time.Time
}

// Interpreter runs the scripts of one language.
type Interpreter[Result any] struct {
	*worker.Pool[Call, outcome[Result]]
	stopped worker.StoppedJobs
}

type outcome[Result any] struct {
	Result  Result
	Failed  bool
	Message string
}

// NewInterpreter returns an interpreter that calls run in a worker. The package that declares it must call
// ServeIfWorker from its init function. run must call Done on its context before each instruction, as gopher-lua and
// gojq do.
func NewInterpreter[Result any](language string, run func(context.Context, Call) (Result, error)) *Interpreter[Result] {
	return &Interpreter[Result]{Pool: worker.NewPool(language, func(call Call, _ *worker.Parent) outcome[Result] {
		result, err := run(&stepCounter{Context: context.Background()}, call)
		if err != nil {
			return outcome[Result]{Failed: true, Message: err.Error()}
		}
		return outcome[Result]{Result: result}
	})}
}

// Run runs a script. If a worker had to be stopped, the script is not run again on the same object.
func (i *Interpreter[Result]) Run(call Call) (Result, error) {
	var done outcome[Result]
	err := i.stopped.Run([]any{call.Script, call.OpenLibs, call.Object}, func() (err error) {
		done, err = i.Pool.Run(Limits, call, nil)
		return err
	})
	if _, exceeded := errors.AsType[*worker.LimitError](err); exceeded {
		err = fmt.Errorf("the script %w", err)
	} else if done.Failed {
		err = errors.New(done.Message)
	}
	return done.Result, err
}

// stepCounter is a context that counts each call of Done as one instruction, and ends at the limit.
type stepCounter struct {
	context.Context
	steps int
}

func (c *stepCounter) Err() error {
	if c.steps < maxSteps {
		return nil
	}
	return context.DeadlineExceeded
}

func (c *stepCounter) Done() <-chan struct{} {
	if c.steps++; c.steps < maxSteps {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}
