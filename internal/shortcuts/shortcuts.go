// Package shortcuts has the one switch that turns off every fast path and result cache.
//
// A shortcut skips work whose result is already known, so it must never change an answer. Each shortcut asks
// [Enabled] first, and a test runs every scenario both ways and compares the digests.
package shortcuts

import (
	"os"
	"sync/atomic"
)

var disabled atomic.Bool

func init() { disabled.Store(os.Getenv("GITOPSIM_NO_SHORTCUTS") != "") }

// Enabled reports whether shortcuts may be taken.
func Enabled() bool { return !disabled.Load() }

// Disable turns shortcuts off for the whole process, until restore is called. It is meant for tests that do
// not run in parallel with others.
func Disable() (restore func()) {
	before := disabled.Swap(true)
	return func() { disabled.Store(before) }
}
