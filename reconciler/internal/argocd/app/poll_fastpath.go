package app

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// lastComparison records the inputs of a refresh that found nothing to do, for the fast path of idle polls.
//
// The result of a refresh depends on the objects in the clusters, the rendered manifests and the time. If no
// object has changed, the manifests are the same and the time does not affect the Application, then the next
// refresh would have the same result and would change only reconciledAt.
type lastComparison struct {
	changeCount  uint64 // Controller.changeCount when the refresh began
	reconciledAt time.Time
	project      string
	sources      []api.ApplicationSource
	revisions    []string
	renderedAt   time.Time
	// hasParent is set if another Application manages this one. The parent observes every write to this
	// Application, so the writes cannot be deferred.
	hasParent bool
}

// cacheable reports whether the refresh that has just finished would have the same result at any later time.
func cacheable(app *application, scope compare.Scope) bool {
	scripted := func(r api.ResourceStatus) bool { return scope.HealthChecker.HasScript(refOf(r).GroupKind()) }
	return app.Status.Sync.Status != api.SyncUnknown && !app.operatingOrDeleting() &&
		(app.Status.Sync.Status == api.Synced || !app.Spec.SyncPolicy.IsAutomated()) && // the selfHeal backoff depends on the time
		len(scope.Project.Spec.SyncWindows) == 0 &&
		!slices.ContainsFunc(app.Status.Resources, scripted) && // Lua health checks may read the clock
		!scope.UsesServerSideDiff() && // so may the webhooks that a dry run calls
		!app.Status.Summary.IsAppOfApps // the polls of child Applications are not counted as changes
}

// pollFast is the fast path of a poll, which reuses the last comparison. It returns false if a full refresh
// is needed.
func (c *Controller) pollFast(ref apiserver.Ref) bool {
	if !shortcuts.Enabled() {
		return false
	}
	cache, timers := c.caches[ref], c.Settings().Timers
	if cache == nil || cache.lastComparison == nil || cache.lastComparison.changeCount != c.changeCount ||
		timers.Poll < time.Second || timers.HardRefresh > 0 || c.internalStateOf(ref).Requested != levelNone {
		return false
	}
	last, now := cache.lastComparison, c.host.Now()
	if now.Sub(last.reconciledAt) <= timers.Poll {
		return true
	}
	if now.Sub(last.renderedAt) >= timers.ManifestCache {
		return false
	}
	for i, src := range last.sources {
		revision, err := c.repos.Resolve(src, c.Credentials().ForProject(last.project), timers.RefCache)
		if err != nil || revision != last.revisions[i] || last.changeCount != c.changeCount { // a fetch releases the world lock, so check the count again
			return false
		}
	}
	last.reconciledAt = c.timestamp().Time
	c.deferWrite(ref)
	if last.hasParent || c.host.WritesObserved() {
		c.FlushDeferredWrites()
	}
	return true
}

// onlyReconciledAtChanged reports whether a change is this controller's write of nothing but an Application's
// status.reconciledAt.
func onlyReconciledAtChanged(change apiserver.Change) bool {
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	if change.Actor != statusManager || change.Ref.GroupKind() != api.ApplicationKind || before == nil || after == nil {
		return false
	}
	a, b := before.Object, after.Object
	return nestedMap(a, "status")["reconciledAt"] != nil &&
		equalExcept(a, b, "metadata", "status") &&
		equalExcept(nestedMap(a, "status"), nestedMap(b, "status"), "reconciledAt") &&
		equalExcept(nestedMap(a, "metadata"), nestedMap(b, "metadata"), "resourceVersion", "generation", "managedFields")
}
