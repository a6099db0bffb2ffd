package app

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// refresh updates an Application's status if a refresh is needed, and reports whether one was.
//
// Operations and deletions have no recurring timer. Instead, every call schedules their next step, even a
// call that finds no refresh needed.
func (c *Controller) refresh(ref apiserver.Ref) bool {
	app := c.loadManaged(ref)
	if app == nil {
		return false
	}
	if app.operatingOrDeleting() {
		c.host.Schedule(taskFor(operateTask, ref), reactionDelay)
	}
	trigger := triggerFor(&app.Application, c.internalStateOf(ref).Requested, c.Settings().Timers, c.host.Now())
	if trigger.level != levelNone {
		c.refreshAt(app, trigger)
	}
	return trigger.level != levelNone
}

// reportMissingReferences sets the conditions for a missing project or cluster immediately. The rest of the
// status stays as it is until the next refresh.
func (c *Controller) reportMissingReferences(ref apiserver.Ref) {
	app := c.loadManaged(ref)
	if app == nil {
		return
	}
	if validation := project.Validate(c.home.Reader, c.Settings(), &app.Application); validation.Project == nil || validation.Cluster.Server == "" {
		app.Status.Conditions = replaceConditions(app.Status.Conditions, validation.Conditions, c.timestamp(), specConditions...)
		c.save(app)
	}
}

func (c *Controller) refreshAt(app *application, trigger refreshTrigger) {
	// Even a refresh that ends early can leave state, such as a grace period, that only a full refresh clears.
	app.cache.lastComparison = nil
	c.updateInternalState(app.ref, func(s *internalState) { s.Requested = levelNone })
	if trigger.reason != "" {
		c.logf(app, info, "%v", trigger)
	}

	var comparison *lastComparison
	switch validation, changeCount := project.Validate(c.home.Reader, c.Settings(), &app.Application), c.changes.count; {
	case len(validation.Conditions) > 0:
		app.Status.Conditions = replaceConditions(app.Status.Conditions, validation.Conditions, c.timestamp(), specConditions...)
		app.Status.Sync.Status, app.Status.Health.Status = api.SyncUnknown, api.HealthUnknown
	case trigger.level == levelTree:
		c.updateSummary(app, c.scope(app, validation))
	default:
		app.Spec = app.Spec.Normalized()
		scope, target := c.scope(app, validation), specTarget(&app.Application)
		if trigger.level == levelRecent {
			target.Revisions = comparedRevisions(&app.Application)
		}
		loaded := c.loadForComparison(app, scope, target, trigger)
		if c.isStale(app) {
			c.requestRefresh(app.ref, trigger.level)
			return
		}
		if c.withinRepoErrorGrace(app, loaded.err, trigger) {
			return
		}
		if c.stillTooLarge(app, scope, loaded) {
			c.updateTooLargeStatus(app, target, loaded, trigger)
			break
		}
		c.updateStatus(app, scope, target, loaded, trigger)
		if trigger.level == levelLatest && loaded.render != nil && !app.Status.ReconciledAt.Equal(app.original.Status.ReconciledAt) {
			comparison = c.newLastComparison(app, scope, loaded, changeCount)
		}
	}
	if c.saveRefresh(app) {
		app.cache.lastComparison = comparison
	}
}

// withinRepoErrorGrace reports whether a repository error is still within its grace period. Such an error is
// only logged, and the status stays as it was.
func (c *Controller) withinRepoErrorGrace(app *application, err error, trigger refreshTrigger) bool {
	if err == nil {
		c.updateInternalState(app.ref, func(s *internalState) { s.RepoFailingSince = time.Time{} })
	}
	if err == nil || trigger.level == levelForceResolve {
		return false
	}
	now, since := c.host.Now(), c.internalStateOf(app.ref).RepoFailingSince
	if since.IsZero() {
		since = now
		c.updateInternalState(app.ref, func(s *internalState) { s.RepoFailingSince = now })
	}
	ignored := now.Sub(since) <= c.Settings().Timers.RepoErrorGrace
	if ignored {
		c.logf(app, warning, "Ignoring temporary failed attempt to compare app state against repo: %v", err)
	}
	return ignored
}

// updateStatus compares the manifests with the cluster, writes the result into the working copy's status, and
// runs automated sync.
func (c *Controller) updateStatus(app *application, scope compare.Scope, target renderTarget, loaded loadResult, trigger refreshTrigger) {
	result, status, now := c.compareWith(scope, loaded), &app.Status, c.timestamp()
	app.comparison = result
	c.cacheFailedDiff(scope, loaded, result)
	evaluated := slices.Concat(specConditions, comparisonConditions)
	if unreadable := scope.Settings.Unreadable; len(unreadable) > 0 {
		c.logf(app, info, "Basic comparison settings cannot be loaded, using unknown comparison: %s", unreadable[0].Error)
		evaluated = specConditions
	}
	status.Conditions = replaceConditions(status.Conditions, result.Conditions, now, evaluated...)
	status.Sync = api.SyncStatus{Status: result.Sync, ComparedTo: comparedTo(&app.Spec, target)}
	status.Sync.Revision, status.Sync.Revisions = loaded.revisions(target)
	status.SourceType, status.SourceTypes = loaded.sourceTypes(target)
	status.Health.Status, status.ControllerNamespace = result.Health, api.Namespace
	status.Resources = make([]api.ResourceStatus, len(result.Resources))
	for i := range result.Resources {
		status.Resources[i] = result.Resources[i].Status
	}
	if status.ResourceHealthSource = api.HealthInAppTree; scope.Settings.PersistResourceHealth {
		status.ResourceHealthSource = ""
	}
	if status.ReconciledAt == nil || trigger.level >= levelLatest {
		status.ReconciledAt = &now
	}
	if app.DeletionTimestamp == nil {
		app.Finalizers = withHookFinalizers(app.Finalizers, result.Hooks)
	}
	if trigger.level >= levelLatest {
		c.noticeUnmodelled(app, scope, loaded, result)
	}
	c.noticeStrictHealth(app, scope, result)
	c.updateSummary(app, scope)
	c.autoSync(app, scope)
}

func comparedTo(spec *api.ApplicationSpec, target renderTarget) api.ComparedTo {
	compared := api.ComparedTo{Destination: spec.Destination, IgnoreDifferences: spec.IgnoreDifferences}
	if target.MultiSource {
		compared.Sources = target.Sources
	} else {
		compared.Source = target.Sources[0]
	}
	return compared
}

// sourceTypes returns the values of status.sourceType and status.sourceTypes.
func (r loadResult) sourceTypes(t renderTarget) (single api.SourceType, multiple []api.SourceType) {
	if r.render == nil {
		return "", nil
	}
	if !t.MultiSource {
		return r.render.Sources[0].Type, nil
	}
	for _, rendered := range r.render.Sources {
		multiple = append(multiple, rendered.Type)
	}
	return "", multiple
}

// saveRefresh saves the result of a refresh and reports whether it succeeded. It records an Event if an
// automated sync starts, and if the sync status or the health has changed.
func (c *Controller) saveRefresh(app *application) bool {
	if _, asked := app.Annotations[api.AnnotationRefresh]; asked {
		app.Annotations = maps.Clone(app.Annotations)
		delete(app.Annotations, api.AnnotationRefresh)
	}
	was, is := &app.original.Status, &app.Status
	if was.Health.Status != is.Health.Status {
		is.Health.LastTransitionTime = new(c.timestamp())
	}
	if !c.save(app) {
		return false
	}
	if app.Operation != app.original.Operation {
		revisions := strings.Join(comparedRevisions(&app.Application), ", ")
		c.recordEvent(app, corev1.EventTypeNormal, "OperationStarted", fmt.Sprintf("Initiated automated sync to '%s'", revisions))
	}
	if was.Sync.Status != is.Sync.Status {
		c.recordEvent(app, corev1.EventTypeNormal, "ResourceUpdated", fmt.Sprintf("Updated sync status: %s -> %s", was.Sync.Status, is.Sync.Status))
	}
	if was.Health.Status != is.Health.Status {
		c.recordEvent(app, corev1.EventTypeNormal, "ResourceUpdated", fmt.Sprintf("Updated health status: %s -> %s", was.Health.Status, is.Health.Status))
	}
	return true
}

// updateSummary sets the parts of the status that come from the resource tree: the summary and the warning
// about orphaned resources.
func (c *Controller) updateSummary(app *application, scope compare.Scope) {
	if scope.Unreachable != nil {
		return
	}
	app.Status.Summary = c.summarize(app, scope)
	count, message := 0, ""
	if scope.Project.WarnsOfOrphans() {
		tree.Each(c.orphans(scope), func(apiserver.Object) { count++ })
	}
	if count > 0 {
		message = fmt.Sprintf("Application has %d orphaned resources", count)
	}
	setCondition(&app.Status, api.OrphanedResourceWarning, message, c.timestamp())
}

// noticeUnmodelled issues a notice for each feature that the Application uses and gitopsim does not model.
func (c *Controller) noticeUnmodelled(app *application, scope compare.Scope, loaded loadResult, result *compare.Result) {
	notices := scope.Project.Unmodelled()
	if app.Spec.SourceHydrator != nil {
		notices = append(notices, "the source hydrator is not modelled: nothing is hydrated, and the sync source's branch is read as it is")
	}
	if loaded.render != nil {
		for _, rendered := range loaded.render.Sources {
			notices = append(notices, rendered.Notices...)
		}
	}
	for i := range result.Resources {
		if text := scope.HealthChecker.Unmodelled(result.Resources[i].Ref.GroupKind()); text != "" {
			notices = append(notices, text)
		}
	}
	for _, text := range notices {
		c.host.Notice(app.ref, text)
	}
}
