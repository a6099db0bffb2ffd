package app

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// lastComparison records the inputs of a refresh that found nothing to do, for the fast path of idle polls.
//
// The result of a refresh depends on some objects, on the rendered manifests, and on the time through the decision
// about automated sync. While none of those has changed, the next refresh would have the same result, and would change
// only reconciledAt.
type lastComparison struct {
	app *api.Application
	// inputs had not changed when the changeLog's count was verifiedAt.
	inputs     []input
	verifiedAt uint64

	project    string
	revisions  []string
	renderedAt time.Time

	windows  project.Windows
	autoSync autoSyncDecision

	reconciledAt time.Time
	// seenByParent is set if another Application manages this one, and reacts to each write of reconciledAt. With
	// an invalid ignoreResourceUpdates, it does so even to a write that changes nothing.
	seenByParent bool
}

// newLastComparison records a refresh that began at a count of the changeLog. It returns nil if the same inputs could
// give another result later.
func (c *Controller) newLastComparison(app *application, scope compare.Scope, loaded loadResult, began uint64) *lastComparison {
	if !shortcuts.Enabled() || !app.comparison.Repeatable || app.Status.Sync.Status == api.SyncUnknown || app.operatingOrDeleting() {
		return nil
	}
	// The changeLog leaves out the polls of other Applications. Each of them drops a cached server-side diff.
	childPollsMatter := !compare.IgnoresStatus(scope.Settings) || !scope.HealthChecker.IgnoresPolls(api.ApplicationKind)
	windows := scope.Project.Windows(&app.Application)
	decision := c.planAutoSync(&app.Application, windows)
	if app.Status.Summary.IsAppOfApps && (childPollsMatter || scope.UsesServerSideDiff()) || decision.Wait > 0 {
		return nil
	}
	return &lastComparison{
		app: new(app.Application), inputs: inputsOf(app, scope), verifiedAt: began,
		project: scope.Project.Name, revisions: loaded.resolved, renderedAt: loaded.render.At,
		windows: windows, autoSync: decision,
		reconciledAt: app.Status.ReconciledAt.Time,
		seenByParent: c.managingApp(app.stored) != "" && (childPollsMatter || diff.UpdateNeedsRefresh(scope.Settings, app.stored, app.stored)),
	}
}

// pollFast is the fast path of a poll, which reuses the last comparison. It returns false if a full refresh
// is needed.
func (c *Controller) pollFast(ref apiserver.Ref) bool {
	cache, timers := c.caches[ref], c.Settings().Timers
	if !shortcuts.Enabled() || cache == nil || cache.lastComparison == nil ||
		timers.Poll < time.Second || timers.HardRefresh > 0 || c.internalStateOf(ref).Requested != levelNone {
		return false
	}
	last, now := cache.lastComparison, c.host.Now()
	if !c.inputsUnchanged(last) {
		return false
	}
	if now.Sub(last.reconciledAt) <= timers.Poll {
		return true
	}
	if now.Sub(last.renderedAt) >= timers.ManifestCache || !c.sameAutoSync(last) {
		return false
	}
	for i, src := range last.app.Spec.AllSources() {
		revision, err := c.repos.Resolve(src, c.Credentials().ForProject(last.project), timers.RefCache)
		if err != nil || revision != last.revisions[i] || !c.inputsUnchanged(last) { // a fetch releases the world lock, so check them again
			return false
		}
	}
	last.reconciledAt = c.timestamp().Time
	c.logAutoSync(last.app, last.autoSync)
	c.deferWrite(ref, last.seenByParent)
	return true
}

func (c *Controller) inputsUnchanged(last *lastComparison) bool {
	if last.verifiedAt != c.changes.count && c.changes.anySince(last.verifiedAt, last.inputs) {
		return false
	}
	last.verifiedAt = c.changes.count
	return true
}

// sameAutoSync reports whether automated sync would decide now as it did in the last comparison.
func (c *Controller) sameAutoSync(last *lastComparison) bool {
	return len(last.windows) == 0 || c.planAutoSync(last.app, last.windows) == last.autoSync
}
