package worker

import (
	"fmt"
	"time"
)

// maxMessageSize limits a job's request, each answer to it, and its result.
const maxMessageSize = 128 << 20

// Limits bound one job.
type Limits struct {
	// Time is real time. It does not include waiting for a free worker, starting one, or [Question.Wait].
	Time time.Duration
	// Memory is the bytes of heap and stacks that the worker may hold. Stack is the bytes of one goroutine's stack.
	Memory, Stack int
}

// LimitError reports that a job exceeded a limit or crashed, as it would again with the same input. Its text is a
// predicate, such as "used more than the limit of 256 MiB of memory", to which the caller adds a subject.
type LimitError struct{ message string }

func (e *LimitError) Error() string { return e.message }

func (l Limits) timeError() error {
	return &LimitError{fmt.Sprintf("took longer than the limit of %g s", l.Time.Seconds())}
}

func (l Limits) memoryError() error {
	return &LimitError{fmt.Sprintf("used more than the limit of %d MiB of memory", l.Memory>>20)}
}

func (l Limits) stackError() error {
	return &LimitError{fmt.Sprintf("recursed deeper than the limit of %d MiB of stack", l.Stack>>20)}
}

var errTooLarge = &LimitError{fmt.Sprintf("has an input or output larger than the limit of %d MiB", maxMessageSize>>20)}
