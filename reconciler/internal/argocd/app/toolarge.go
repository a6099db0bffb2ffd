package app

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// An Application's status lists each of its objects, and so does the result of a sync. With several thousand objects
// the Application no longer fits in etcd. The real controller then repeats its work, and the failing write, without
// end. This controller ends the sync, reports the limit, and waits until the spec, the manifests or the
// objects to prune change.

// MaxObjectSize is etcd's default limit on the size of one object.
const MaxObjectSize = "1.5 MiB"

const tooLargeMessage = "the Application's status cannot be stored, because etcd limits an object to " + MaxObjectSize +
	": split the Application into several that have fewer objects"

// isTooLarge reports whether etcd refused a write for its size. The API server gives that error no reason of its own.
func isTooLarge(err error) bool {
	return err != nil && strings.Contains(err.Error(), "etcdserver: request is too large")
}

// StatusTooLarge reports whether the controller has given up on an Application because of the size of its status.
func (c *Controller) StatusTooLarge(ref apiserver.Ref) bool {
	return c.internalStateOf(ref).TooLargeAt != ""
}

// inputHash identifies the spec, the manifests and the objects to prune.
func (a *application) inputHash() string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	_ = encoder.Encode(a.Spec.Normalized()) // plain data cannot fail to encode
	if a.comparison != nil {
		for _, resource := range a.comparison.Resources {
			if resource.Desired != nil {
				_ = encoder.Encode(resource.Desired.Object.Object)
			} else if !resource.LiveAnnotations.IsHook && !resource.HasCopiedID {
				_ = encoder.Encode(resource.Ref)
			}
		}
		for _, hook := range a.comparison.Hooks {
			_ = encoder.Encode(hook.Object.Object)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// stillTooLarge reports whether the controller has given up on the Application as it is now. If the Application has
// changed since then, the controller tries again.
func (c *Controller) stillTooLarge(app *application, scope compare.Scope, loaded loadResult) bool {
	hash := c.internalStateOf(app.ref).TooLargeAt
	if hash == "" {
		return false
	}
	var err error
	if app.comparison, err = scope.Pair(loaded.manifests); err == nil && loaded.err == nil && hash == app.inputHash() {
		return true
	}
	c.updateInternalState(app.ref, func(s *internalState) { s.TooLargeAt = "" })
	return false
}

// updateTooLargeStatus takes the place of a comparison while the controller has given up on the Application.
func (c *Controller) updateTooLargeStatus(app *application, target renderTarget, loaded loadResult, trigger refreshTrigger) {
	app.Status.Sync.ComparedTo = comparedTo(&app.Spec, target)
	app.Status.Sync.Revision, app.Status.Sync.Revisions = loaded.revisions(target)
	if trigger.level >= levelLatest {
		app.Status.ReconciledAt = new(c.timestamp())
	}
	c.shrinkStatus(app)
}

// shrinkStatus removes the lists of objects from the status, and leaves one condition that names the limit.
func (c *Controller) shrinkStatus(app *application) {
	status := &app.Status
	status.Resources, status.Summary = nil, api.ApplicationSummary{}
	status.Sync.Status, status.Health.Status = api.SyncUnknown, api.HealthUnknown
	condition := api.ApplicationCondition{Type: api.ComparisonError, Message: tooLargeMessage}
	var present []api.ConditionType
	for _, old := range app.original.Status.Conditions {
		present = append(present, old.Type)
	}
	status.Conditions = replaceConditions(app.original.Status.Conditions, []api.ApplicationCondition{condition}, c.timestamp(), present...)
}

// giveUpOnSize stores a small status in place of one that was too large, and ends the operation if there is one.
func (c *Controller) giveUpOnSize(app *application) {
	c.updateInternalState(app.ref, func(s *internalState) { s.TooLargeAt = app.inputHash() })
	c.host.Notice(app.ref, tooLargeMessage)

	requested := app.original.Operation
	if app.Status.OperationState == nil {
		app.Status.OperationState = app.original.Status.OperationState // an automated sync was about to start
	}
	state := api.OperationState{StartedAt: c.timestamp()}
	if last := app.Status.OperationState; last != nil {
		state = *last
	}
	if requested != nil {
		state.Operation, state.Phase, state.Message, state.FinishedAt = *requested, api.OperationError, tooLargeMessage, new(c.timestamp())
	}
	if state.Phase != "" {
		app.Status.OperationState = withoutResourceLists(state)
	}
	app.Operation, app.Status.History = nil, app.original.Status.History
	app.Annotations = maps.Clone(app.Annotations)
	delete(app.Annotations, api.AnnotationRefresh)
	c.shrinkStatus(app)

	if c.saveShrunk(app) != nil {
		// The spec itself is large, and the status repeats it.
		app.Status.Sync.ComparedTo, app.Status.History = api.ComparedTo{}, nil
		if state := app.Status.OperationState; state != nil {
			state.Operation.Sync, state.SyncResult = &api.SyncOperation{}, nil
		}
		if err := c.saveShrunk(app); err != nil {
			c.logf(app, warning, updateFailed, err)
			return
		}
	}
	if requested != nil {
		c.recordEvent(app, corev1.EventTypeWarning, "OperationCompleted", "Sync operation failed: "+tooLargeMessage)
	}
}

func (c *Controller) saveShrunk(app *application) error {
	object, err := app.encode()
	if err == nil && object != nil {
		_, err = c.home.Update(object)
	}
	return err
}

func withoutResourceLists(state api.OperationState) *api.OperationState {
	if state.Operation.Sync != nil {
		state.Operation.Sync = new(*state.Operation.Sync)
		state.Operation.Sync.Resources = nil
	}
	if state.SyncResult != nil {
		state.SyncResult = new(*state.SyncResult)
		state.SyncResult.Resources = nil
	}
	return &state
}
