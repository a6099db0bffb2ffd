package flux

import (
	"cmp"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// fields reads one of Flux's objects without decoding it, for the code that runs on every write. A field that is
// missing or of another type gives the zero value.
type fields map[string]any

func fieldsOf(object apiserver.Object) fields {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return custom.Object
	}
	return nil
}

func at[T any](f fields, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	typed, _ := value.(T)
	return typed
}

// condition returns the condition of a type. Its Status is empty if there is none.
func (f fields) condition(conditionType string) metav1.Condition {
	for _, item := range at[[]any](f, "status", "conditions") {
		if c, _ := item.(map[string]any); c["type"] == conditionType {
			return metav1.Condition{
				Type: conditionType, Status: metav1.ConditionStatus(at[string](c, "status")), Reason: at[string](c, "reason"),
				Message: at[string](c, "message"), ObservedGeneration: at[int64](c, "observedGeneration"),
			}
		}
	}
	return metav1.Condition{}
}

func (f fields) isTrue(conditionType string) bool {
	return f.condition(conditionType).Status == metav1.ConditionTrue
}

func (f fields) isSuspended() bool { return at[bool](f, "spec", "suspend") }

// lastFailure returns the reason why an earlier attempt at the revision that is being reconciled failed, or "".
func (f fields) lastFailure() string {
	if at[int64](f, "status", "failures") > 0 { // only a HelmRelease counts them
		return cmp.Or(f.condition("Released").Reason, "a failure")
	}
	if history := at[[]any](f, "status", "history"); len(history) > 0 {
		last, _ := history[0].(map[string]any)
		outcome := at[string](last, "lastReconciledStatus")
		if outcome != meta.ReconciliationSucceededReason && at[string](last, "metadata", "revision") == at[string](f, "status", "lastAttemptedRevision") {
			return outcome
		}
	}
	return ""
}

// Status is the one place that decides whether a Kustomization or a HelmRelease is busy. It is busy until it has
// an outcome for its spec and its revision. Flux repeats a failed attempt for ever, so a repeat is not busy.
func (*Engine) Status(object apiserver.Object) engine.Status {
	f := fieldsOf(object)
	ready, request := f.condition(meta.ReadyCondition), object.GetAnnotations()[meta.ReconcileRequestAnnotation]
	status := func(state engine.State, format string, args ...any) engine.Status {
		return engine.Status{State: state, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case object.GetDeletionTimestamp() != nil:
		return status(engine.Busy, "is being deleted")
	case f.isSuspended():
		return status(engine.Suspended, "is suspended")
	case ready.Status == "":
		return status(engine.Busy, "has not been reconciled yet")
	case ready.Status == metav1.ConditionUnknown && f.lastFailure() != "":
		return status(engine.NotReady, "is trying again after %s: %s", f.lastFailure(), f.progress())
	case ready.Status == metav1.ConditionUnknown:
		return status(engine.Busy, "is reconciling: %s", f.progress())
	case max(ready.ObservedGeneration, at[int64](f, "status", "observedGeneration"), f.condition(meta.ReconcilingCondition).ObservedGeneration) < object.GetGeneration():
		return status(engine.Busy, "has a changed spec that has not been reconciled yet")
	case request != "" && request != at[string](f, "status", "lastHandledReconcileAt"):
		return status(engine.Busy, "has a requested reconciliation that has not ended")
	case ready.Status == metav1.ConditionTrue:
		return status(engine.Ready, "is Ready: %s", ready.Message)
	case f.isTrue(meta.StalledCondition):
		return status(engine.NotReady, "is stalled (%s): %s", f.condition(meta.StalledCondition).Reason, ready.Message)
	}
	return status(engine.NotReady, "is not Ready (%s): %s", ready.Reason, ready.Message)
}

// progress says how far a running pass has got.
func (f fields) progress() string {
	return cmp.Or(f.condition(meta.ReconcilingCondition).Message, f.condition(meta.ReadyCondition).Message)
}
