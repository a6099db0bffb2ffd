package world

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// deferredWrites supports a shortcut: while only one controller's tasks run and nothing watches, that
// controller may batch its routine writes to the home cluster. The world has the batch flushed before any
// request or any other controller's task runs, so nothing can tell the difference.
type deferredWrites struct {
	world    *World
	flushers []flusher
}

type flusher struct {
	controller string
	flush      func()
}

// Register adds a flush function. It runs before any request, and before any other controller's task.
func (d *deferredWrites) Register(controller string, flush func()) {
	d.flushers = append(d.flushers, flusher{controller, flush})
}

// Allowed reports whether an update of an object may be deferred now: no watch, admission rule or fault
// could see it or interfere with it.
func (d *deferredWrites) Allowed(ref apiserver.Ref) bool {
	w := d.world
	return shortcuts.Enabled() && !w.Home.API.UpdatesObserved(ref) && w.faults().Len() == 0 &&
		!slices.ContainsFunc(w.watchers, func(w *watcher) bool { return w.everyWrite })
}

func (d *deferredWrites) flushAll() { d.flushExcept("") }

func (d *deferredWrites) flushExcept(controller string) {
	for _, f := range d.flushers {
		if f.controller != controller {
			f.flush()
		}
	}
}
