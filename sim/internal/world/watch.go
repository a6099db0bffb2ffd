package world

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// observe is the one path from a write to the watchers, the journal, the controllers and the engines.
func (w *World) observe(c *Cluster, change apiserver.Change) {
	entry := journal.EntryFor(change)
	entry.Cluster = c.Name
	entry.Routine = slices.ContainsFunc(w.engines, func(e engine.Engine) bool { return e.IsRoutine(change) })
	for _, watcher := range w.watchers {
		watcher.onChange(c, change)
	}
	w.Loop.WithCause(w.record(entry), func() {
		c.controllers.Observe(change)
		for _, e := range w.runningEngines() {
			e.Observe(c.Server, change)
		}
	})
}

type watcher struct {
	onChange   func(*Cluster, apiserver.Change)
	everyWrite bool
}

// Watch calls onChange for each write in any cluster, with the world lock held, until stop is called.
// The writes of several idle polls may arrive as one. The caller of stop must hold the world lock too.
func (w *World) Watch(onChange func(*Cluster, apiserver.Change)) (stop func()) {
	return w.addWatcher(&watcher{onChange: onChange})
}

// WatchEveryWrite is like Watch, but each idle poll arrives as a write of its own.
func (w *World) WatchEveryWrite(onChange func(*Cluster, apiserver.Change)) (stop func()) {
	return w.addWatcher(&watcher{onChange: onChange, everyWrite: true})
}

func (w *World) addWatcher(added *watcher) (stop func()) {
	w.watchers = append(w.watchers, added)
	return func() {
		w.watchers = slices.DeleteFunc(w.watchers, func(other *watcher) bool { return other == added })
	}
}
