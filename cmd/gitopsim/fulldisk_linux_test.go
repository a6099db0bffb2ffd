package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// The test simulates a full disk by limiting the size of the process's files, which needs no privileges.
func TestAFullDiskGivesErrorsAndLosesNothing(t *testing.T) {
	t.Parallel()
	c := newCrashCluster(t)
	c.up("paused")
	limit := func(bytes uint64) {
		c.check(unix.Prlimit(c.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	written := 0
	fill := func() {
		info, err := os.Stat(filepath.Join(c.dir, "state.db.wal"))
		c.check(err)
		limit(uint64(info.Size()))
		for err == nil {
			if written++; written > 1000 {
				t.Fatal("the disk never filled")
			}
			err = c.write(t.Context(), fmt.Sprint("big-", written), 200_000)
		}
		if !strings.Contains(err.Error(), "state.db") {
			t.Errorf("the error does not name the file: %v", err)
		}
		c.checkWrites()
	}

	fill()
	limit(unix.RLIM_INFINITY)
	c.check(c.write(t.Context(), "after-room-was-made", 10))

	fill()
	_ = c.stop(os.Kill)
	c.up("paused")
	c.checkWrites()

	// A clean stop has no room to move the log into state.db, so it must keep the log.
	c.check(c.write(t.Context(), "before-the-stop", 1_000_000))
	limit(1 << 16)
	err := c.stop(os.Interrupt)
	if printed, _ := os.ReadFile(filepath.Join(c.dir, "up.log")); err == nil || !strings.Contains(string(printed), "the latest writes stay in") {
		t.Errorf("the stop ended with %v, and printed: %s", err, printed)
	}
	c.up("paused")
	c.checkWrites()
}
