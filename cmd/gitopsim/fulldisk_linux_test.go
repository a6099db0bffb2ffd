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
	v := newVictim(t)
	v.up("paused")
	limit := func(bytes uint64) {
		v.check(unix.Prlimit(v.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	written := 0
	fill := func() {
		info, err := os.Stat(filepath.Join(v.dir, "state.db"))
		v.check(err)
		limit(uint64(info.Size()))
		for err == nil {
			if written++; written > 1000 {
				t.Fatal("the disk never filled")
			}
			err = v.write(t.Context(), fmt.Sprint("big-", written), 200_000)
		}
		if !strings.Contains(err.Error(), "state.db") {
			t.Errorf("the error does not name the file: %v", err)
		}
		v.checkWrites()
	}

	fill()
	limit(unix.RLIM_INFINITY)
	v.check(v.write(t.Context(), "after-room-was-made", 10))

	fill()
	_ = v.stop(os.Kill)
	v.up("paused")
	v.checkWrites()
}
