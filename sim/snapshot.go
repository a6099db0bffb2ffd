package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

const (
	snapshotFolder    = "snapshots"
	snapshotExtension = ".db"
)

var snapshotName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Rewind returns the cluster to the state that it had d ago: objects, timers, hosted repositories and random
// state. Everything that happened later is discarded. Watchers must list again, and resourceVersions keep rising.
func (c *Cluster) Rewind(ctx context.Context, d time.Duration) error { return c.world.Rewind(ctx, d) }

// Earliest returns the earliest time that Rewind can go back to.
func (c *Cluster) Earliest() (earliest time.Time) {
	_ = c.world.Loop.Do(func() { earliest = c.world.Loop.EarliestRewind() }) // only a failed write to disk is an error, and this writes nothing
	return earliest
}

// SaveSnapshot saves the current state under a name: in the state folder if there is one, and otherwise in memory.
func (c *Cluster) SaveSnapshot(name string) error {
	if !snapshotName.MatchString(name) {
		return fmt.Errorf("%q is not a name for a snapshot; use up to 64 letters, digits, dots and dashes", name)
	}
	snapshot, err := c.world.Snapshot()
	if err != nil {
		return err
	}
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	if c.options.Dir == "" {
		c.snapshots[name] = snapshot
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.snapshotPath(name)), 0o700); err != nil {
		return err
	}
	return store.Save(snapshot, c.snapshotPath(name))
}

// RestoreSnapshot is like Rewind, but returns to a saved snapshot, whose time may also be in the future.
func (c *Cluster) RestoreSnapshot(name string) error {
	names, err := c.Snapshots()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("snapshot %q: %w; save one first", name, ErrNotFound)
	} else if !slices.Contains(names, name) {
		return fmt.Errorf("snapshot %q: %w; name one of %s", name, ErrNotFound, strings.Join(names, ", "))
	}
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	snapshot := c.snapshots[name]
	if snapshot == nil {
		if snapshot, err = world.LoadSnapshot(c.snapshotPath(name)); err != nil {
			return err
		}
	}
	return c.world.Restore(snapshot)
}

// Snapshots returns the sorted names of the saved snapshots.
func (c *Cluster) Snapshots() ([]string, error) {
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	if c.options.Dir == "" {
		return slices.Sorted(maps.Keys(c.snapshots)), nil
	}
	entries, err := os.ReadDir(filepath.Join(c.options.Dir, snapshotFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []string{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), snapshotExtension); ok {
			names = append(names, name)
		}
	}
	return names, nil
}

func (c *Cluster) snapshotPath(name string) string {
	return filepath.Join(c.options.Dir, snapshotFolder, name+snapshotExtension)
}
