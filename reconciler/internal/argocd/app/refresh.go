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
	app := c.load(ref)
	if app == nil {
		return false
	}
	if app.busy() {
		c.host.Wake(taskFor(operateTask, ref), reaction)
	}
	why := triggerFor(&app.Application, c.recall(ref).Requested, c.Settings().Timers, c.host.Now())
	if why.level != levelNone {
		c.refreshAt(app, why)
	}
	return why.level != levelNone
}

// reportMissingReferences sets the conditions for a missing project or cluster immediately. The rest of the
// status stays as it is until the next refresh.
func (c *Controller) flagDangling(ref apiserver.Ref) {
	app := c.load(ref)
	if app == nil {
		return
	}
	if admission := project.Admit(c.home.Reader, c.Settings(), &app.Application); admission.Project == nil || admission.Cluster.Server == "" {
		app.Status.Conditions = replaceConditions(app.Status.Conditions, admission.Conditions, c.stamp(), specConditions...)
		c.save(app)
	}
}

func (c *Controller) refreshAt(app *application, why trigger) {
	c.note(app.ref, func(n *notes) { n.Requested = levelNone })
	if why.reason != "" {
		c.logf(app, info, "%v", why)
	}

	var found *calm
	switch admission, changes := project.Admit(c.home.Reader, c.Settings(), &app.Application), c.changes; {
	case len(admission.Conditions) > 0:
		app.Status.Conditions = replaceConditions(app.Status.Conditions, admission.Conditions, c.stamp(), specConditions...)
		app.Status.Sync.Status, app.Status.Health.Status = api.SyncUnknown, api.HealthUnknown
	case why.level == levelTree:
		c.summarize(app, c.scope(app, admission))
	default:
		app.Spec = app.Spec.Tidied()
		scope, wanted := c.scope(app, admission), specTarget(&app.Application)
		if why.level == levelRecent {
			wanted.Revisions = comparedRevisions(&app.Application)
		}
		got := c.fetch(app, scope, wanted, why)
		if c.overtaken(app) {
			c.request(app.ref, why.level)
			return
		}
		if c.inGrace(app, got.err, why) {
			return
		}
		c.compare(app, scope, wanted, got, why)
		if why.level == levelLatest && got.render != nil && !app.Status.ReconciledAt.Equal(app.before.Status.ReconciledAt) && timeless(app, scope) {
			found = &calm{
				changes: changes, reconciled: app.Status.ReconciledAt.Time, child: c.manager(app.stored) != "",
				project: scope.Project.Name, sources: wanted.Sources, revisions: got.resolved, rendered: got.render.At,
			}
		}
	}
	if app.memo.calm = nil; c.publish(app) {
		app.memo.calm = found
	}
}

// withinRepoErrorGrace reports whether a repository error is still within its grace period. Such an error is
// only logged, and the status stays as it was.
func (c *Controller) inGrace(app *application, err error, why trigger) bool {
	if err == nil {
		c.note(app.ref, func(n *notes) { n.RepoFailingSince = time.Time{} })
	}
	if err == nil || why.level == levelFresh {
		return false
	}
	now, since := c.host.Now(), c.recall(app.ref).RepoFailingSince
	if since.IsZero() {
		since = now
		c.note(app.ref, func(n *notes) { n.RepoFailingSince = now })
	}
	quiet := now.Sub(since) <= c.Settings().Timers.RepoErrorGrace
	if quiet {
		c.logf(app, warning, "Ignoring temporary failed attempt to compare app state against repo: %v", err)
	}
	return quiet
}

// updateStatus compares the manifests with the cluster, writes the result into the working copy's status, and
// runs automated sync.
func (c *Controller) compare(app *application, scope compare.Scope, wanted target, got desired, why trigger) {
	result, status, now := c.compareWith(scope, got), &app.Status, c.stamp()
	status.Conditions = replaceConditions(status.Conditions, result.Conditions, now, slices.Concat(specConditions, comparisonConditions)...)
	status.Sync = api.SyncStatus{Status: result.Sync, ComparedTo: comparedTo(&app.Spec, wanted)}
	status.Sync.Revision, status.Sync.Revisions = got.revisions(wanted)
	status.SourceType, status.SourceTypes = got.types(wanted)
	status.Health.Status, status.ControllerNamespace = result.Health, api.Namespace
	status.Resources = make([]api.ResourceStatus, len(result.Resources))
	for i := range result.Resources {
		status.Resources[i] = result.Resources[i].Status
	}
	if status.ResourceHealthSource = api.HealthInAppTree; scope.Settings.PersistResourceHealth {
		status.ResourceHealthSource = ""
	}
	if status.ReconciledAt == nil || why.level >= levelLatest {
		status.ReconciledAt = &now
	}
	if app.DeletionTimestamp == nil {
		app.Finalizers = withHookFinalizers(app.Finalizers, result.Hooks)
	}
	if why.level >= levelLatest {
		c.noticeUnmodelled(app, scope, got, result)
	}
	c.summarize(app, scope)
	c.automate(app, scope)
}

func comparedTo(spec *api.ApplicationSpec, wanted target) api.ComparedTo {
	compared := api.ComparedTo{Destination: spec.Destination, IgnoreDifferences: spec.IgnoreDifferences}
	if wanted.Several {
		compared.Sources = wanted.Sources
	} else {
		compared.Source = wanted.Sources[0]
	}
	return compared
}

// sourceTypes returns the values of status.sourceType and status.sourceTypes.
func (d desired) types(t target) (single api.SourceType, several []api.SourceType) {
	if d.render == nil {
		return "", nil
	}
	if !t.Several {
		return d.render.Sources[0].Type, nil
	}
	for _, rendered := range d.render.Sources {
		several = append(several, rendered.Type)
	}
	return "", several
}

// saveRefresh saves the result of a refresh and reports whether it succeeded. It records an Event if an
// automated sync starts, and if the sync status or the health has changed.
func (c *Controller) publish(app *application) bool {
	if _, asked := app.Annotations[api.AnnotationRefresh]; asked {
		app.Annotations = maps.Clone(app.Annotations)
		delete(app.Annotations, api.AnnotationRefresh)
	}
	was, is := &app.before.Status, &app.Status
	if was.Health.Status != is.Health.Status {
		is.Health.LastTransitionTime = new(c.stamp())
	}
	if !c.save(app) {
		return false
	}
	if app.Operation != app.before.Operation {
		revisions := strings.Join(comparedRevisions(&app.Application), ", ")
		c.event(app, corev1.EventTypeNormal, "OperationStarted", fmt.Sprintf("Initiated automated sync to '%s'", revisions))
	}
	if was.Sync.Status != is.Sync.Status {
		c.event(app, corev1.EventTypeNormal, "ResourceUpdated", fmt.Sprintf("Updated sync status: %s -> %s", was.Sync.Status, is.Sync.Status))
	}
	if was.Health.Status != is.Health.Status {
		c.event(app, corev1.EventTypeNormal, "ResourceUpdated", fmt.Sprintf("Updated health status: %s -> %s", was.Health.Status, is.Health.Status))
	}
	return true
}

// updateSummary sets the parts of the status that come from the resource tree: the summary and the warning
// about orphaned resources.
func (c *Controller) summarize(app *application, scope compare.Scope) {
	if scope.Unreachable != nil {
		return
	}
	app.Status.Summary = tree.Summarize(&app.Application, resourceTree(scope))
	count, message := 0, ""
	if scope.Project.WarnsOfOrphans() {
		tree.Each(c.orphans(scope), func(apiserver.Object) { count++ })
	}
	if count > 0 {
		message = fmt.Sprintf("Application has %d orphaned resources", count)
	}
	setCondition(&app.Status, api.OrphanedResourceWarning, message, c.stamp())
}

// noticeUnmodelled issues a notice for each feature that the Application uses and gitopsim does not model.
func (c *Controller) noticeUnmodelled(app *application, scope compare.Scope, got desired, result *compare.Result) {
	notices := scope.Project.Unmodelled()
	if app.Spec.SourceHydrator != nil {
		notices = append(notices, "the source hydrator is not modelled: nothing is hydrated, and the sync source's branch is read as it is")
	}
	if app.Annotations[api.AnnotationManifestGeneratePaths] != "" {
		notices = append(notices, "manifest-generate-paths is not modelled: every commit is rendered, whichever paths it touches")
	}
	if got.render != nil {
		for _, rendered := range got.render.Sources {
			notices = append(notices, rendered.Notices...)
		}
	}
	for i := range result.Resources {
		if text := scope.Checker.Unmodelled(result.Resources[i].Ref.GroupKind()); text != "" {
			notices = append(notices, text)
		}
	}
	for _, text := range notices {
		c.host.Notice(app.ref, text)
	}
}
