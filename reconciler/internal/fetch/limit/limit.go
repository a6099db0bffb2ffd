// Package limit bounds the time and memory spent on untrusted input.
package limit

import (
	"context"
	"fmt"
	"io"
)

// Run calls work in a new goroutine and waits until it returns or the context ends. A panic becomes an error. Work
// that outlasts the context keeps running, so it should check the context where it can.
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

// Reader returns a reader that fails with a [*SizeError] after size bytes, where [io.LimitReader] would end silently.
func Reader(from io.Reader, size int64, what string) io.Reader {
	return &reader{from: from, remaining: size, tooLarge: &SizeError{what, size}}
}

// SizeError reports that an input or output exceeds its size limit.
type SizeError struct {
	What string
	Size int64
}

func (e *SizeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d MiB", e.What, e.Size>>20)
}

type reader struct {
	from      io.Reader
	remaining int64
	tooLarge  error
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if r.remaining -= int64(n); r.remaining < 0 {
		return 0, r.tooLarge
	}
	return n, err
}
