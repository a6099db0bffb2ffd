package world

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// Snapshot returns the world's whole current state. It takes the world lock itself.
func (w *World) Snapshot() (snapshot *store.View, err error) {
	err = w.Loop.Do(func() { snapshot = w.Loop.Snapshot() })
	return snapshot, err
}

// LoadSnapshot reads a snapshot that store.Save wrote.
func LoadSnapshot(path string) (*store.View, error) {
	s, err := store.Open(path, apiserver.Decoder(index))
	if err != nil {
		return nil, err
	}
	return s.Published(), s.Close()
}

// Restore returns the world to the state in a snapshot. It takes the world lock itself.
func (w *World) Restore(snapshot *store.View, backup loop.Backup) error {
	origin, _ := store.RecordsAt[Origin](snapshot, originTable).Get("", "")
	if origin.Seed != w.Origin.Seed || origin.Profile != w.Origin.Profile || !origin.Start.Equal(w.Origin.Start) || !origin.sameCluster(w.Origin) {
		return errors.New("that is a snapshot of another cluster; to run it, copy it into an empty folder as state.db")
	}
	return w.Loop.Restore(snapshot, backup, w.restore)
}

// Rewind returns the world to the state that it had d ago. It takes the world lock itself.
func (w *World) Rewind(ctx context.Context, d time.Duration, backup loop.Backup) error {
	return w.Loop.Rewind(ctx, d, backup, w.restore)
}

func (w *World) restore(snapshot *store.View) error {
	w.Store.Restore(snapshot, func(object any, revision int64) any {
		renewed := object.(apiserver.Object).DeepCopyObject().(apiserver.Object)
		renewed.SetResourceVersion(strconv.FormatInt(revision, 10))
		return renewed
	})
	w.attachSpokes()
	err := w.reloadEngines()
	if w.onClustersChanged != nil {
		w.onClustersChanged()
	}
	return err
}
