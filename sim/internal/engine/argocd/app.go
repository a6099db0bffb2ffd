package argocd

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// partialApplication is the part of an Application that an [engine.App] needs. It leaves out the lists of
// resources, results and history, which account for most of the cost of decoding.
type partialApplication struct {
	Spec   api.ApplicationSpec `json:"spec"`
	Status struct {
		Sync struct {
			Status    api.SyncStatusCode `json:"status"`
			Revision  string             `json:"revision"`
			Revisions []string           `json:"revisions"`
		} `json:"sync"`
		Health         api.HealthStatus           `json:"health"`
		Conditions     []api.ApplicationCondition `json:"conditions"`
		OperationState struct {
			Phase      api.OperationPhase `json:"phase"`
			Message    string             `json:"message"`
			StartedAt  metav1.Time        `json:"startedAt"`
			FinishedAt metav1.Time        `json:"finishedAt"`
			Operation  struct {
				Sync struct {
					DryRun bool `json:"dryRun"`
				} `json:"sync"`
			} `json:"operation"`
		} `json:"operationState"`
	} `json:"status"`
}

// unknown stands in for a sync or health status that the controller has not written yet.
const unknown = "Unknown"

func (*Engine) AppKinds() []schema.GroupKind { return []schema.GroupKind{api.ApplicationKind} }

// App leaves Dependencies empty, because an Application cannot declare any.
func (e *Engine) App(object apiserver.Object) (engine.App, error) {
	decoded, err := api.Decode[partialApplication](object)
	if err != nil {
		return engine.App{}, err
	}
	spec, sync := &decoded.Spec, decoded.Status.Sync
	app := engine.App{
		Ref:         apiserver.RefTo(object),
		Labels:      object.GetLabels(),
		Revision:    cmp.Or(strings.Join(sync.Revisions, ","), sync.Revision),
		Destination: engine.Destination{Server: spec.Destination.Server, ClusterName: spec.Destination.Name, Namespace: spec.Destination.Namespace},
		Automated:   spec.SyncPolicy.IsAutomated(),
		Deleting:    object.GetDeletionTimestamp() != nil,
		Status:      e.Status(object),
		Failure:     decoded.failure(),
		Display:     decoded.display(),
	}
	if sources := spec.AllSources(); len(sources) > 0 {
		first := sources[0]
		app.Source = engine.Source{RepoURL: first.RepoURL, Path: cmp.Or(first.Chart, first.Path), TargetRevision: first.TargetRevision}
	}
	return app, nil
}

// Status is the one place that decides whether an Application is busy.
func (*Engine) Status(object apiserver.Object) engine.Status {
	fields := object.(*unstructured.Unstructured).Object
	status := func(parent, field string) string {
		text, _, _ := unstructured.NestedString(fields, "status", parent, field)
		return text
	}
	sync, health := api.SyncStatusCode(status("sync", "status")), api.HealthStatusCode(status("health", "status"))
	phase, phaseMessage := api.OperationPhase(status("operationState", "phase")), status("operationState", "message")
	switch {
	case phase == api.OperationRunning || phase == api.OperationTerminating:
		return engine.Status{State: engine.Busy, Message: "is syncing: " + phaseMessage}
	case object.GetDeletionTimestamp() != nil:
		return engine.Status{State: engine.Busy, Message: "is being deleted"}
	case fields["operation"] != nil:
		return engine.Status{State: engine.Busy, Message: "has a requested sync that has not started"}
	case health == api.Progressing:
		return engine.Status{State: engine.Busy, Message: "is Progressing"}
	}
	message := fmt.Sprintf("is %s and %s", cmp.Or(sync, unknown), cmp.Or(health, unknown))
	if phase != "" && phase != api.OperationSucceeded {
		message += fmt.Sprintf("; its last sync ended as %s: %s", phase, phaseMessage)
	}
	switch {
	case health == api.Suspended:
		return engine.Status{State: engine.Suspended, Message: message}
	case sync == api.Synced && health == api.Healthy:
		return engine.Status{State: engine.Ready, Message: message}
	}
	return engine.Status{State: engine.NotReady, Message: message}
}

// errorConditions maps Argo CD's error conditions to failure reasons. A cause comes before its effects.
var errorConditions = []struct {
	condition api.ConditionType
	reason    engine.FailureReason
}{
	{api.DeletionError, engine.DeletionFailed},
	{api.InvalidSpecError, engine.InvalidSpec},
	{api.ComparisonError, engine.SourceFailed},
	{api.SyncError, engine.SyncFailed},
	{api.UnknownError, engine.UnknownFailure},
}

func (a *partialApplication) failure() *engine.Failure {
	for _, known := range errorConditions {
		for _, condition := range a.Status.Conditions {
			if condition.Type == known.condition {
				return &engine.Failure{Reason: known.reason, Message: condition.Message}
			}
		}
	}
	if operation := a.Status.OperationState; operation.Phase == api.OperationFailed || operation.Phase == api.OperationError {
		return &engine.Failure{Reason: engine.SyncFailed, Message: operation.Message}
	}
	if health := a.Status.Health; health.Status == api.Degraded {
		return &engine.Failure{Reason: engine.Unhealthy, Message: cmp.Or(health.Message, string(health.Status))}
	}
	return nil
}

func (a *partialApplication) display() engine.Display {
	operation := a.Status.OperationState
	display := engine.Display{
		Project:        a.Spec.ProjectName(),
		Sync:           cmp.Or(string(a.Status.Sync.Status), unknown),
		Health:         cmp.Or(string(a.Status.Health.Status), unknown),
		LastSyncPhase:  string(operation.Phase),
		LastSyncTime:   cmp.Or(operation.FinishedAt, operation.StartedAt).Time,
		LastSyncDryRun: operation.Operation.Sync.DryRun,
	}
	for _, condition := range a.Status.Conditions {
		display.Conditions = append(display.Conditions, string(condition.Type))
	}
	return display
}
