// Package limit bounds the time and size of work on what strangers may have written.
package limit

import (
	"context"
	"fmt"
	"io"
)

// Run waits for work until the context ends, and turns a panic into an error.
// Work that overruns is left behind, so it should watch the context where it can.
func Run[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var result outcome
		defer func() {
			if cause := recover(); cause != nil {
				result.err = fmt.Errorf("panic: %v", cause)
			}
			done <- result
		}()
		result.value, result.err = work()
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// Reader fails, rather than ends, once more than size bytes have been read.
func Reader(from io.Reader, size int64, what string) io.Reader {
	return &reader{from: from, room: size, excess: &SizeError{what, size}}
}

// SizeError says that something is too large.
type SizeError struct {
	What string
	Size int64
}

func (e *SizeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d MiB", e.What, e.Size>>20)
}

type reader struct {
	from   io.Reader
	room   int64
	excess error
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if r.room -= int64(n); r.room < 0 {
		return 0, r.excess
	}
	return n, err
}
