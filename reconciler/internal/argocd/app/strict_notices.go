package app

import (
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
)

// The notices for the rules of the strict profile. Each is issued only when its rule changes what happens.
const (
	strictFailedSyncNotice = "the strict profile made it Degraded, with a SyncError, as soon as a sync attempt failed; " +
		"stock Argo CD would take its health from the live objects alone, and report a SyncError only after the last automated retry"
	strictUnknownFieldNotice = "the strict profile failed its sync because of an unknown field; " +
		"stock Argo CD would drop the field, apply the rest, and leave the app OutOfSync"
	strictUnknownKindNotice = "the strict profile failed its sync with \"no matches for kind\"; " +
		"stock Argo CD would fail it too, but say that the Kubernetes API could not find the resource"
	strictChildWaveNotice = "the strict profile made its sync wait for a child Application to be Synced and Healthy; " +
		"stock Argo CD would start the next wave without waiting"
	strictChildHealthNotice = "the strict profile made it Degraded because a child Application is Degraded; " +
		"stock Argo CD would ignore the child's health"
	strictRetryNotice = "the strict profile retried its sync after the backoff's duration; " +
		"stock Argo CD would multiply each wait by the backoff's factor once more, and so retry later"
)

func (c *Controller) noticeStrictSync(app *application, scope compare.Scope, progress sync.Progress) {
	if progress.RejectedUnknownField {
		c.host.Notice(app.ref, strictUnknownFieldNotice)
	}
	if progress.RejectedUnknownKind {
		c.host.Notice(app.ref, strictUnknownKindNotice)
	}
	if progress.AwaitsApplication && strictJudgesChildren(scope) {
		c.host.Notice(app.ref, strictChildWaveNotice)
	}
}

func (c *Controller) noticeStrictHealth(app *application, scope compare.Scope, result *compare.Result) {
	degradedChild := func(r compare.Resource) bool {
		return r.Ref.GroupKind() == api.ApplicationKind && r.Health != nil && r.Health.Status == api.Degraded
	}
	if app.Status.Health.Status == api.Degraded && slices.ContainsFunc(result.Resources, degradedChild) && strictJudgesChildren(scope) {
		c.host.Notice(app.ref, strictChildHealthNotice)
	}
}

// strictJudgesChildren reports whether a child Application's health comes from the strict profile, and not from a
// health check that stock Argo CD would run too.
func strictJudgesChildren(scope compare.Scope) bool {
	return scope.Settings.StrictOptions.AwaitChildApplications && !scope.HealthChecker.HasScript(api.ApplicationKind)
}

func (c *Controller) noticeStrictRetry(app *application, state *api.OperationState, due time.Time) {
	if stockDue, err := retryAt(state, settings.StrictOptions{}); err == nil && stockDue.After(due) {
		c.host.Notice(app.ref, strictRetryNotice)
	}
}
