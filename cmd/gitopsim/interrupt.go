package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a command has to wind down after Ctrl-C. A download or a
// render may outlast it, and is safe to abandon, as the state is at any moment.
const grace = 3 * time.Second

// interruptible runs a command with a context that Ctrl-C ends.
func interruptible(command func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- command(ctx) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		stop() // a second Ctrl-C ends the process at once
		select {
		case err = <-done:
		case <-time.After(grace):
			return errors.New("interrupted; the work in hand was abandoned")
		}
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
