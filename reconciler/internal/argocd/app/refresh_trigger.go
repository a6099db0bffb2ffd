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
type refreshLevel int

const (
	levelNone         refreshLevel = iota
	levelTree                      // rebuild only the resource tree
	levelRecent                    // compare at the revision of the last comparison
	levelLatest                    // resolve the revision again, using cached refs
	levelForceResolve              // resolve the revision again, asking the repository for its refs
)

// refreshTrigger says why an Application is refreshed, and at which level.
type refreshTrigger struct {
	level refreshLevel
	// hard bypasses the manifest cache.
	hard bool
	// reason is written to the log. It is empty for a routine refresh.
	reason string
}

// triggerFor decides whether an Application needs a refresh, and at which level. The level is never lower
// than requested, which is what the controller itself has asked for.
func triggerFor(app *api.Application, requested refreshLevel, timers settings.Timers, now time.Time) refreshTrigger {
	compared, reconciledAt := &app.Status.Sync.ComparedTo, app.Status.ReconciledAt
	expired := func(after time.Duration) bool {
		return after > 0 && (reconciledAt == nil || now.Sub(reconciledAt.Time) > after)
	}
	trigger := refreshTrigger{level: levelLatest}
	switch kind, annotated := app.Annotations[api.AnnotationRefresh]; {
	case annotated && kind == api.RefreshHard:
		trigger = refreshTrigger{levelForceResolve, true, "hard refresh requested"}
	case annotated:
		trigger = refreshTrigger{levelForceResolve, false, "normal refresh requested"}
	case !sourcesUnchanged(app):
		trigger = refreshTrigger{levelForceResolve, false, "spec.source differs"}
	case expired(timers.HardRefresh):
		trigger.hard = true
	case reconciledAt == nil || expired(timers.Poll):
	case app.Spec.Destination != compared.Destination:
		trigger.reason = "spec.destination differs"
	case compare.NamespaceMetadataChanged(app):
		trigger.reason = "spec.syncPolicy.managedNamespaceMetadata differs"
	case !semanticEqual(app.Spec.IgnoreDifferences, compared.IgnoreDifferences):
		trigger.reason = "spec.ignoreDifferences differs"
	default:
		trigger.level = levelNone
	}
	trigger.level = max(trigger.level, requested)
	return trigger
}

func (t refreshTrigger) String() string {
	return fmt.Sprintf("Refreshing app status (%s), level (%d)", t.reason, t.level-levelTree)
}

// sourcesUnchanged reports whether the spec has the same sources as the last comparison.
func sourcesUnchanged(app *api.Application) bool {
	compared, sources := &app.Status.Sync.ComparedTo, app.Spec.AllSources()
	if app.Spec.HasMultipleSources() {
		return semanticEqual(sources, compared.Sources)
	}
	return len(sources) == 1 && (sources[0] == compared.Source || semanticEqual(&sources[0], &compared.Source))
}

// requestRefresh raises the level of an Application's next refresh. It does not schedule the refresh.
func (c *Controller) requestRefresh(app apiserver.Ref, level refreshLevel) {
	if c.home.Get(app) != nil {
		c.updateInternalState(app, func(s *internalState) { s.Requested = max(s.Requested, level) })
	}
}
