package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
)

// syncPass compares the Application again at the revision that the attempt is pinned to, and runs at most one
// sync wave. It returns false, having applied nothing, if the Application changed while its manifests loaded.
func (c *Controller) syncPass(app *application, state *api.OperationState) bool {
	stop := func(phase api.OperationPhase, message string) bool {
		state.Phase, state.Message = phase, message
		return true
	}
	validation, requested := project.Validate(c.home.Reader, c.Settings(), &app.Application), state.Operation.Sync
	switch {
	case validation.Project == nil:
		return stop(api.OperationError, "Failed to load application project: "+c.projectError(app, validation).Error())
	case requested == nil:
		return stop(api.OperationError, "Invalid operation request: no operation specified")
	}
	state.SyncResult = currentSyncResult(&app.Spec, state)
	if reason := c.syncWindowBlockReason(app, validation.Project, state); reason != "" {
		if state.Phase == api.OperationRunning {
			state.Message = reason
		}
		return true
	}
	if _, err := clusters.Read(c.home.Reader, c.Settings()).Find(app.Spec.Destination); err != nil {
		return stop(api.OperationError, err.Error())
	}

	scope, target := c.scope(app, validation), attemptedTarget(state.SyncResult)
	target.Local = requested.Manifests
	loaded := c.loadForComparison(app, scope, target, refreshTrigger{level: levelForceResolve})
	if c.isStale(app) {
		return false
	}
	result := c.compareWith(scope, loaded)
	app.comparison = result
	state.SyncResult.Revision, state.SyncResult.Revisions = loaded.revisions(target)
	conditions := syncConditions(app.Status.Conditions, result.Conditions)
	shared := slices.IndexFunc(conditions, func(c api.ApplicationCondition) bool { return c.Type == api.SharedResourceWarning })
	if shared >= 0 && requested.SyncOptions.Has("FailOnSharedResource=true") {
		return stop(api.OperationFailed, "Shared resource found: "+conditions[shared].Message)
	}
	if message := formatErrors(conditions); message != "" {
		return stop(api.OperationError, message)
	}
	if message := scope.Settings.OverridesError(); message != "" {
		return stop(api.OperationError, "Failed to load resource overrides: "+message)
	}
	if requested.SyncOptions.Has("RespectIgnoreDifferences=true") {
		result = &compare.Result{Resources: slices.Clone(result.Resources), Hooks: result.Hooks}
		if err := scope.RespectIgnored(result); err != nil {
			return stop(api.OperationError, "Failed to normalize target resources: "+err.Error())
		}
	}
	c.runSyncStep(app, scope, result, state)
	return true
}

// syncConditions returns the conditions that can stop a sync. The spec is not validated again: the
// InvalidSpecErrors of the last refresh are reused, so an object with no namespace is reported
// twice: by that refresh, and by this comparison.
func syncConditions(stored, compared []api.ApplicationCondition) []api.ApplicationCondition {
	conditions := slices.Clone(compared)
	for _, condition := range stored {
		if condition.Type == api.InvalidSpecError {
			conditions = append(conditions, condition)
		}
	}
	slices.SortFunc(conditions, compareConditions)
	return conditions
}

func (c *Controller) runSyncStep(app *application, scope compare.Scope, result *compare.Result, state *api.OperationState) {
	step, earlier := sync.Step, state.SyncResult.Resources
	if state.Phase == api.OperationTerminating {
		step = sync.Terminate
	}
	destination := sync.Destination{Client: scope.Client, Health: scope.Assess, CheckPermitted: permissionCheck(scope)}
	request := syncRequest(scope, result, state)
	if c.shuffle {
		request.ShuffleKey = func(ref apiserver.Ref) uint64 { return c.host.Rand("apply order", ref.String()) }
	}
	progress := step(request, destination, earlier)
	state.Phase, state.Message = progress.Phase, progress.Message
	state.SyncResult.Resources = progress.Results
	state.SyncResult.ManagedNamespaceMetadata = compare.NamespaceMetadata(scope.App)
	if progress.DelayNextWave {
		c.updateInternalState(app.ref, func(s *internalState) { s.NextWave = c.host.Now().Add(scope.Settings.Timers.WaveDelay) })
	}
	c.logResults(app, earlier, progress.Results)
	c.noticeStrictSync(app, scope, progress)
	// The sync may have applied its own Application, so read that again.
	if current := c.read(app.ref); current != nil {
		current.comparison = app.comparison
		*app = *current
	}
}

func syncRequest(scope compare.Scope, result *compare.Result, state *api.OperationState) sync.Request {
	app := scope.App
	return sync.Request{
		Sync: *state.Operation.Sync, StartedAt: state.StartedAt.Time, Revision: state.SyncResult.Revision,
		Resources: result.Resources, Hooks: result.Hooks,
		Namespace:         app.Spec.Destination.Namespace,
		LiveNamespace:     scope.Client.Get(compare.NamespaceRef(app.Spec.Destination.Namespace)),
		NamespaceMetadata: compare.NamespaceMetadata(app),
		PruneApproved:     deletionApproved(app, state.StartedAt.Time),
		MigrateFrom:       cmp.Or(app.Annotations[api.AnnotationMigrationManager], kubectl.ClientSideManager),
		RefuseUnknown:     scope.Settings.StrictOptions.RefuseUnknown,
	}
}

// currentSyncResult returns a shallow copy of an attempt's result, or the initial result of a new attempt. A
// new attempt uses the operation's sources if it has any, as a rollback does, and otherwise those of the
// spec.
func currentSyncResult(spec *api.ApplicationSpec, state *api.OperationState) *api.SyncOperationResult {
	if state.SyncResult != nil {
		return new(*state.SyncResult)
	}
	requested := state.Operation.Sync
	result := &api.SyncOperationResult{Revision: requested.Revision, Revisions: requested.Revisions, Sources: requested.Sources}
	switch sources := spec.AllSources(); {
	case requested.Source != nil:
		result.Source = *requested.Source
	case len(requested.Sources) == 0 && len(sources) > 0:
		if result.Source = sources[0]; spec.HasMultipleSources() {
			result.Sources = sources
		}
	}
	return result
}

func (c *Controller) projectError(app *application, validation project.Validation) error {
	if _, err := project.Load(c.home.Reader, c.Settings(), clusters.Registry{}, app.Spec.ProjectName()); err != nil {
		return err
	}
	return errors.New(validation.Conditions[0].Message)
}

// WindowsPermit reports whether sync windows allow a sync now or, under the option OpenSyncWindows, within a year.
// started is the time at which the sync began, or zero if it has not begun.
func (c *Controller) WindowsPermit(windows project.Windows, manual bool, started time.Time) (bool, error) {
	open, err := windows.Permit(c.host.Now(), manual, started)
	if !open && err == nil && c.openSyncWindows {
		return windows.PermitWithinYear(c.host.Now(), manual), nil
	}
	return open, err
}

// syncWindowBlockReason returns the message for an operation that a sync window blocks, or "" if the
// operation may run.
func (c *Controller) syncWindowBlockReason(app *application, p *project.Project, state *api.OperationState) string {
	const blocked = "Sync operation blocked by sync window"
	switch open, err := c.WindowsPermit(p.Windows(&app.Application), !state.Operation.InitiatedBy.Automated, state.StartedAt.Time); {
	case err != nil:
		return blocked + ": " + err.Error()
	case !open:
		return blocked
	}
	return ""
}

// NotPermittedError says that an Application's project forbids an object.
type NotPermittedError struct{ message string }

func (e *NotPermittedError) Error() string { return e.message }

// permissionCheck returns a function that checks an object against the Application's project.
func permissionCheck(scope compare.Scope) func(apiserver.Ref, bool) error {
	return func(ref apiserver.Ref, namespaced bool) error {
		switch p := scope.Project; {
		case !p.PermitsKind(ref.GroupKind(), ref.Name, namespaced):
			return &NotPermittedError{fmt.Sprintf("resource %s:%s is not permitted in project %s", ref.Group, ref.Kind, p.Name)}
		case namespaced && !p.PermitsDestination(scope.Cluster, ref.Namespace):
			return &NotPermittedError{fmt.Sprintf("namespace %s is not permitted in project '%s'", ref.Namespace, p.Name)}
		}
		return nil
	}
}

func formatErrors(conditions []api.ApplicationCondition) string {
	var lines []string
	for _, condition := range conditions {
		if condition.Type.IsError() {
			lines = append(lines, fmt.Sprintf("%s: %s", condition.Type, condition.Message))
		}
	}
	return strings.Join(lines, ";")
}

// deletionApproved reports whether the deletion-approved annotation holds a time at or after since.
func deletionApproved(app *api.Application, since time.Time) bool {
	approved, err := time.Parse(time.RFC3339, app.Annotations[api.AnnotationDeletionApproved])
	return err == nil && !approved.Before(since)
}
