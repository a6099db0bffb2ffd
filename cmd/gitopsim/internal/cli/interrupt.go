package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// shutdownGrace is how long a command has to stop after Ctrl-C. A download or a render can take longer, but
// it is safe to exit during one, and the state folder is consistent at every moment.
const shutdownGrace = 3 * time.Second

// savingKey is the context key of the flag that BeginSaving sets.
type savingKey struct{}

// BeginSaving reports that an interrupted command has stopped its work, and only has its state left to save. That
// may take longer than shutdownGrace, and its error is shown.
func BeginSaving(ctx context.Context) {
	if saving, ok := ctx.Value(savingKey{}).(*atomic.Bool); ok {
		saving.Store(true)
	}
}

// interruptible runs a command with a context that Ctrl-C or SIGTERM cancels.
func interruptible(command func(context.Context) error) error {
	var saving atomic.Bool
	ctx, stop := signal.NotifyContext(context.WithValue(context.Background(), savingKey{}, &saving), os.Interrupt, syscall.SIGTERM)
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
			if !saving.Load() {
				return errors.New("interrupted; exiting without waiting for the running work to stop")
			}
			fmt.Fprintln(os.Stderr, "Still saving the state. A second Ctrl-C exits now, and loses nothing that was acknowledged.")
			err = <-done
		}
	}
	if err != nil && ctx.Err() != nil && !saving.Load() {
		return errors.New("interrupted")
	}
	return err
}
