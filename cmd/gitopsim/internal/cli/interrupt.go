package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// shutdownGrace is how long a command has to stop after Ctrl-C. A download or a render can take longer, but
// it is safe to exit during one, and the state file is consistent at every moment.
const shutdownGrace = 3 * time.Second

// interruptible runs a command with a context that Ctrl-C or SIGTERM cancels.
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
		case <-time.After(shutdownGrace):
			return errors.New("interrupted; exiting without waiting for the running work to stop")
		}
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
