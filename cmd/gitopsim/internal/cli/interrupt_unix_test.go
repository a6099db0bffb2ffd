//go:build unix

package cli

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestSavingMayOutlastTheGracePeriod(t *testing.T) {
	failure := errors.New("the disk is full")
	err := interruptible(func(ctx context.Context) error {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			return err
		}
		<-ctx.Done()
		BeginSaving(ctx)
		time.Sleep(shutdownGrace + 200*time.Millisecond)
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v, want %v", err, failure)
	}
}
