package app

import (
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// refreshLevel says how much a refresh recomputes. In Argo CD's log, levelTree is level 0.
type level int

const (
	levelNone   level = iota
	levelTree         // rebuild only the resource tree
	levelRecent       // compare at the revision of the last comparison
	levelLatest       // resolve the revision again, using cached refs
	levelFresh        // resolve the revision again, asking the repository for its refs
)

// refreshTrigger says why an Application is refreshed, and at which level.
type trigger struct {
	level level
	// hard bypasses the manifest cache.
	hard bool
	// reason is written to the log. It is empty for a routine refresh.
	reason string
}

// triggerFor decides whether an Application needs a refresh, and at which level. The level is never lower
// than requested, which is what the controller itself has asked for.
func triggerFor(app *api.Application, requested level, timers settings.Timers, now time.Time) trigger {
	compared, reconciledAt := &app.Status.Sync.ComparedTo, app.Status.ReconciledAt
	expired := func(after time.Duration) bool {
		return after > 0 && (reconciledAt == nil || now.Sub(reconciledAt.Time) > after)
	}
	own := trigger{level: levelLatest}
	switch kind, annotated := app.Annotations[api.AnnotationRefresh]; {
	case annotated && kind == api.RefreshHard:
		own = trigger{levelFresh, true, "hard refresh requested"}
	case annotated:
		own = trigger{levelFresh, false, "normal refresh requested"}
	case !sourcesCompared(app):
		own = trigger{levelFresh, false, "spec.source differs"}
	case expired(timers.HardRefresh):
		own.hard = true
	case reconciledAt == nil || expired(timers.Poll):
	case app.Spec.Destination != compared.Destination:
		own.reason = "spec.destination differs"
	case compare.NamespaceMetadataChanged(app):
		own.reason = "spec.syncPolicy.managedNamespaceMetadata differs"
	case !same(app.Spec.IgnoreDifferences, compared.IgnoreDifferences):
		own.reason = "spec.ignoreDifferences differs"
	default:
		own.level = levelNone
	}
	own.level = max(own.level, requested)
	return own
}

func (t trigger) String() string {
	return fmt.Sprintf("Refreshing app status (%s), level (%d)", t.reason, t.level-levelTree)
}

// sourcesUnchanged reports whether the spec has the same sources as the last comparison.
func sourcesCompared(app *api.Application) bool {
	compared, sources := &app.Status.Sync.ComparedTo, app.Spec.AllSources()
	if app.Spec.HasMultipleSources() {
		return same(sources, compared.Sources)
	}
	return len(sources) == 1 && (sources[0] == compared.Source || same(&sources[0], &compared.Source))
}

// requestRefresh raises the level of an Application's next refresh. It does not schedule the refresh.
func (c *Controller) request(app apiserver.Ref, wanted level) {
	if c.home.Get(app) != nil {
		c.note(app, func(n *notes) { n.Requested = max(n.Requested, wanted) })
	}
}
