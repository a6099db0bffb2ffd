package argoserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// SyncRequest is a request for a manual sync.
type SyncRequest struct {
	Prune  bool `json:"prune,omitempty"`
	Force  bool `json:"force,omitempty"`
	DryRun bool `json:"dryRun,omitempty"`
	// ApplyOnly skips the hooks.
	ApplyOnly bool `json:"applyOnly,omitempty"`
	// Revisions is either empty or has one entry per source. An empty entry means the source's target revision.
	Revisions []string `json:"revisions,omitempty"`
	// Resources limits the sync to these resources.
	Resources []api.SyncOperationResource `json:"resources,omitempty"`
	// SyncOptions and Retry, if set, replace those of the spec.
	SyncOptions api.SyncOptions    `json:"syncOptions,omitempty"`
	Retry       *api.RetryStrategy `json:"retry,omitempty"`
	Info        []api.Info         `json:"info,omitempty"`
}

// Operation builds the operation for this request, with defaults from the spec. The operation has no revision
// yet.
func (request SyncRequest) Operation(spec *api.ApplicationSpec) *api.Operation {
	options := &api.SyncStrategyOptions{Force: request.Force}
	sync := &api.SyncOperation{
		Prune: request.Prune, DryRun: request.DryRun, Resources: request.Resources,
		SyncOptions: spec.SyncPolicy.Options(), SyncStrategy: &api.SyncStrategy{Hook: options},
	}
	if request.ApplyOnly {
		sync.SyncStrategy = &api.SyncStrategy{Apply: options}
	}
	if request.SyncOptions != nil {
		sync.SyncOptions = request.SyncOptions
	}
	operation := &api.Operation{Sync: sync, Info: request.Info, InitiatedBy: api.OperationInitiator{Username: adminUser}}
	if retry := cmp.Or(request.Retry, cmp.Or(spec.SyncPolicy, &api.SyncPolicy{}).Retry); retry != nil {
		operation.Retry = *retry
	}
	return operation
}

// Sync resolves the revisions and requests a sync to them. It does not wait for the sync.
func (s Server) Sync(ref apiserver.Ref, request SyncRequest) error {
	app, err := s.getApp(ref)
	if err != nil {
		return err
	}
	switch windows, err := s.Reconciler.Windows(app); {
	case err != nil:
		return statusError(http.StatusForbidden, "cannot sync: invalid sync window: %v", err)
	case !windows.Manual:
		return statusError(http.StatusForbidden, "cannot sync: blocked by sync window")
	}
	revisions, err := s.resolve(app, request.Revisions)
	if err != nil {
		return err
	}
	var descriptions []string
	for i, source := range app.Spec.AllSources() {
		requested := source.TargetRevision
		if len(request.Revisions) > 0 {
			requested = cmp.Or(request.Revisions[i], requested)
		}
		// Automated sync would immediately undo a sync to another revision.
		if cmp.Or(requested, "HEAD") != cmp.Or(source.TargetRevision, "HEAD") && app.Spec.SyncPolicy.IsAutomated() && !request.DryRun {
			return failedPrecondition("Cannot sync to %s: auto-sync currently set to %s", requested, source.TargetRevision)
		}
		descriptions = append(descriptions, fmt.Sprintf("%s (%s)", requested, revisions[i]))
	}
	operation, syncType := request.Operation(&app.Spec), "sync"
	if sync := operation.Sync; app.Spec.HasMultipleSources() {
		sync.Sources, sync.Revisions = app.Spec.Sources, revisions
	} else {
		sync.Source, sync.Revision = &app.Spec.AllSources()[0], revisions[0]
	}
	if len(request.Resources) > 0 {
		syncType = "partial sync"
	}
	return s.startOperation(ref, operation, "initiated "+syncType+" to "+strings.Join(descriptions, ","))
}

func (s Server) resolve(app *api.Application, revisions []string) ([]string, error) {
	switch sources := len(app.Spec.AllSources()); {
	case sources == 0:
		return nil, invalidArgument("application %s has no source", app.QualifiedName())
	case len(revisions) > 0 && len(revisions) != sources:
		return nil, invalidArgument("application %s has %d sources, and %d revisions were given", app.QualifiedName(), sources, len(revisions))
	}
	resolved, err := s.Reconciler.Resolve(app, revisions)
	if err != nil {
		return nil, failedPrecondition("error resolving repo revision: %v", err)
	}
	return resolved, nil
}

// RollbackRequest is a request to sync to an entry of the Application's history.
type RollbackRequest struct {
	ID     int64 `json:"id"`
	Prune  bool  `json:"prune,omitempty"`
	DryRun bool  `json:"dryRun,omitempty"`
}

// Rollback requests a sync, without hooks, to an earlier revision and source. It does not change the spec.
func (s Server) Rollback(ref apiserver.Ref, request RollbackRequest) error {
	app, err := s.getApp(ref)
	if err != nil {
		return err
	}
	if app.Spec.SyncPolicy.IsAutomated() {
		return failedPrecondition("rollback cannot be initiated when auto-sync is enabled")
	}
	i := slices.IndexFunc(app.Status.History, func(entry api.RevisionHistory) bool { return entry.ID == request.ID })
	if i < 0 {
		return invalidArgument("application %s does not have deployment with id %d", app.QualifiedName(), request.ID)
	}
	entry := app.Status.History[i]
	operation := SyncRequest{Prune: request.Prune, DryRun: request.DryRun, ApplyOnly: true, Retry: &api.RetryStrategy{}}.Operation(&app.Spec)
	if sync := operation.Sync; len(entry.Sources) > 0 {
		sync.Sources, sync.Revisions = entry.Sources, entry.Revisions
	} else {
		sync.Source, sync.Revision = &entry.Source, entry.Revision
	}
	return s.startOperation(ref, operation, fmt.Sprintf("initiated rollback to %d", request.ID))
}

func (s Server) startOperation(ref apiserver.Ref, operation *api.Operation, action string) error {
	switch app, err := s.getApp(ref); {
	case err != nil:
		return err
	case app.DeletionTimestamp != nil:
		return failedPrecondition("application is deleting")
	case app.Operation != nil:
		return failedPrecondition("another operation is already in progress")
	}
	if err := s.SetOperation(ref, operation); err != nil {
		return err
	}
	s.recordEvent(s.Client.Get(ref), "OperationStarted", action)
	return nil
}

// SetOperation writes the operation to the Application. Unlike [Server.Sync], it makes no checks and records
// no Event.
func (s Server) SetOperation(ref apiserver.Ref, operation *api.Operation) error {
	return s.mergePatch(ref, patchFields{"operation": operation, "status": patchFields{"operationState": nil}})
}

// Terminate asks the operation to stop. An operation that the controller has not started, as on a paused clock,
// then ends without applying anything. Terminating an operation a second time changes nothing.
func (s Server) Terminate(ref apiserver.Ref) error {
	switch app, err := s.getApp(ref); {
	case err != nil:
		return err
	case app.Operation == nil:
		return invalidArgument("Unable to terminate operation. No operation is in progress")
	case app.Status.OperationState != nil && app.Status.OperationState.Phase == api.OperationTerminating:
		return nil
	}
	if err := s.SetTerminating(ref); err != nil {
		return err
	}
	s.recordEvent(s.Client.Get(ref), "ResourceUpdated", "terminated running operation")
	return nil
}

// SetTerminating sets the operation's phase to Terminating. Unlike [Server.Terminate], it makes no checks and
// records no Event.
func (s Server) SetTerminating(ref apiserver.Ref) error {
	if app, err := s.getApp(ref); err == nil && app.Operation != nil {
		if last := app.Status.OperationState; last == nil || last.Phase.Completed() {
			return s.terminateUnstarted(ref, app.Operation)
		}
	}
	return s.mergePatch(ref, patchFields{"status": patchFields{"operationState": patchFields{"phase": api.OperationTerminating}}})
}

// terminateUnstarted writes the state that the controller would start an operation with, but as Terminating. To
// remove the operation would not be enough, because automated sync would request it again.
func (s Server) terminateUnstarted(ref apiserver.Ref, operation *api.Operation) error {
	if err := s.SetOperation(ref, operation); err != nil { // this removes the state of an earlier operation
		return err
	}
	state := api.OperationState{Operation: *operation, Phase: api.OperationTerminating, StartedAt: metav1.NewTime(s.Now)}
	return s.mergePatch(ref, patchFields{"status": patchFields{"operationState": state}})
}

// InspectOperation reports on an Application's running or last operation.
func (s Server) InspectOperation(ref apiserver.Ref) (reconciler.OperationReport, error) {
	if _, err := s.getApp(ref); err != nil {
		return reconciler.OperationReport{}, err
	}
	return s.Reconciler.InspectOperation(ref), nil
}
