package sim

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// The names of the snapshots that keep the state from before a restore, a rewind and the setup of a lab. The
// earlier snapshots of each name get the suffixes ".1" to ".9", with ".1" for the most recent.
const (
	BeforeRestore = "before-restore"
	BeforeRewind  = "before-rewind"
	BeforeLab     = "before-lab"
)

const maxEarlierBackups = 9

// ErrSnapshotExists is wrapped by the error that [Cluster.SaveSnapshot] returns if the name is taken.
var ErrSnapshotExists = errors.New("already exists")

var (
	snapshotName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	backupName   = regexp.MustCompile(`(?i)^(` + BeforeRestore + "|" + BeforeRewind + "|" + BeforeLab + `)(\.[1-9])?$`)
)

// Rewind returns the cluster to the state that it had d ago: objects, timers, hosted repositories and random
// state. The state that this replaces is kept as the snapshot [BeforeRewind]. Watchers must list again, and
// resourceVersions keep rising.
func (c *Cluster) Rewind(ctx context.Context, d time.Duration) error {
	return c.world.Rewind(ctx, d, c.backUpAs(BeforeRewind))
}

// Earliest returns the earliest time that Rewind can go back to.
func (c *Cluster) Earliest() (earliest time.Time) {
	_ = c.world.Loop.Do(func() { earliest = c.world.Loop.EarliestRewind() }) // only a failed write to disk is an error, and this writes nothing
	return earliest
}

// SaveSnapshot saves the current state under a new name: in the state folder if there is one, and otherwise in
// memory.
func (c *Cluster) SaveSnapshot(name string) error { return c.saveSnapshot(name, false) }

// ReplaceSnapshot is like SaveSnapshot, but replaces any snapshot that has the name.
func (c *Cluster) ReplaceSnapshot(name string) error { return c.saveSnapshot(name, true) }

func (c *Cluster) saveSnapshot(name string, replace bool) error {
	if !snapshotName.MatchString(name) {
		return fmt.Errorf("%q is not a name for a snapshot; use up to 64 letters, digits, dots and dashes", name)
	}
	if backupName.MatchString(name) {
		return fmt.Errorf("%q is the name of a snapshot that gitopsim saves and replaces on its own; use another name", name)
	}
	snapshot, err := c.world.Snapshot()
	if err != nil {
		return err
	}
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	if !replace && c.snapshots.has(name) {
		return fmt.Errorf("snapshot %q %w", name, ErrSnapshotExists)
	}
	return c.snapshots.save(name, snapshot)
}

// RestoreSnapshot is like Rewind, but returns to a saved snapshot, whose time may also be in the future. The
// state that this replaces is kept as the snapshot [BeforeRestore].
func (c *Cluster) RestoreSnapshot(name string) error {
	snapshot, err := c.loadSnapshot(name)
	if err != nil {
		return err
	}
	return c.world.Restore(snapshot, c.backUpAs(BeforeRestore))
}

func (c *Cluster) loadSnapshot(name string) (*store.View, error) {
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	switch names, err := c.snapshots.names(); {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, fmt.Errorf("snapshot %q: %w; save one first", name, ErrNotFound)
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("snapshot %q: %w; name one of %s", name, ErrNotFound, strings.Join(names, ", "))
	}
	return c.snapshots.load(name)
}

// Snapshots returns the sorted names of the saved snapshots.
func (c *Cluster) Snapshots() ([]string, error) {
	c.snapshotsMu.Lock()
	defer c.snapshotsMu.Unlock()
	return c.snapshots.names()
}

// backUpAs returns a function that saves a state as the named snapshot, and keeps the earlier ones of that name.
func (c *Cluster) backUpAs(name string) loop.Backup {
	return func(state *store.View) error {
		c.snapshotsMu.Lock()
		defer c.snapshotsMu.Unlock()
		err := rotate(c.snapshots, name)
		if err == nil {
			err = c.snapshots.save(name, state)
		}
		if err != nil {
			return fmt.Errorf("the cluster has not been changed, because its state could not be kept as the snapshot %s: %w", name, err)
		}
		return nil
	}
}

// rotate frees a name by renaming NAME to NAME.1, NAME.1 to NAME.2 and so on, up to the first unused number. If
// every number is used, the oldest snapshot is dropped.
func rotate(snapshots snapshotStorage, name string) error {
	names := []string{name}
	for len(names) <= maxEarlierBackups && snapshots.has(names[len(names)-1]) {
		names = append(names, fmt.Sprintf("%s.%d", name, len(names)))
	}
	for i := len(names) - 1; i > 0; i-- {
		if err := snapshots.rename(names[i-1], names[i]); err != nil {
			return err
		}
	}
	return nil
}
