package source

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// includeRetryDelay is how long a GitRepository waits for another that it includes.
const includeRetryDelay = 30 * time.Second

// object is a source of any kind. Its status has the fields Artifact and ObservedGeneration.
type object interface {
	controller.Object
	sourcev1.Source
}

// noState is the state of a pass that never waits.
type noState = struct{}

type pass[T object] = controller.Pass[T, noState]

func statusField(source object, name string) any {
	return reflect.ValueOf(source).Elem().FieldByName("Status").FieldByName(name).Addr().Interface()
}

func observedGeneration(source object) *int64 {
	return statusField(source, "ObservedGeneration").(*int64)
}

func setArtifact(source object, artifact *meta.Artifact) {
	*statusField(source, "Artifact").(**meta.Artifact) = artifact
}

// note is the reason and message of a condition or an Event.
type note struct{ reason, message string }

// success is how a pass reports that the source's artifact is current.
type success struct {
	// ready goes into the conditions.
	ready note
	// stored is the Event for an artifact with a new digest, and for the first success after a failure.
	stored note
	// unchanged is the Event of a pass that had nothing to store.
	unchanged note
}

const newArtifactReason = "NewArtifact"

func upToDate(revision string) note {
	return note{sourcev1.ArtifactUpToDateReason, fmt.Sprintf("artifact up-to-date with remote revision: '%s'", revision)}
}

// failure is an error that ends a pass.
type failure struct {
	// condition is the type of the condition that reports it.
	condition, reason string
	err               error
	next              afterFailure
	// kept has the conditions of earlier failures that the pass has not got far enough to clear.
	kept []string
	// building is why a new artifact was being built, if the pass had found that out. With a reason, it also marks the
	// old artifact as outdated.
	building note
}

type afterFailure int

const (
	// backOff retries with a growing delay.
	backOff afterFailure = iota
	// stall does not retry until the object or its source changes.
	stall
	// awaitSource is backOff without a warning. awaitInclude is the same with a fixed delay.
	awaitSource
	awaitInclude
)

// failureConditions are present only while they are True. The most important comes first.
var failureConditions = []string{
	sourcev1.StorageOperationFailedCondition, sourcev1.FetchFailedCondition, sourcev1.IncludeUnavailableCondition, sourcev1.BuildFailedCondition,
}

func fetchFailed(reason, format string, args ...any) *failure {
	return &failure{condition: sourcev1.FetchFailedCondition, reason: reason, err: fmt.Errorf(format, args...)}
}

func storageFailed(reason, format string, args ...any) *failure {
	return &failure{condition: sourcev1.StorageOperationFailedCondition, reason: reason, err: fmt.Errorf(format, args...)}
}

func (f *failure) keeping(conditions ...string) *failure {
	f.kept = conditions
	return f
}

func (f *failure) then(next afterFailure) *failure {
	f.next = next
	return f
}

// rewordedError has Flux's text for a cause that was worded here. The cause still classifies it.
type rewordedError struct {
	text  string
	cause error
}

func reworded(cause error, format string, args ...any) error {
	return rewordedError{fmt.Sprintf(format, args...), cause}
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }

// sourceKind returns the controller of one kind of source. The function update brings the object's artifact up to date.
func sourceKind[T object](r *reconciler, kind schema.GroupKind, update func(*pass[T]) (success, *failure)) controller.Kind[T, noState] {
	return controller.Kind[T, noState]{
		GroupKind: kind, Component: controller.SourceController, Workers: workers,
		Reconcile: func(p *pass[T]) controller.Result {
			if !r.storage.has(p.Ref, p.Object.GetArtifact()) {
				setArtifact(p.Object, nil)
				p.DeleteCondition(sourcev1.ArtifactInStorageCondition)
			}
			before := p.Object.GetArtifact()
			done, failed := update(p)
			if failed != nil {
				return reportFailure(p, failed)
			}
			return reportSuccess(p, done, before)
		},
		Finalize: func(p *pass[T]) controller.Result {
			if p.Object.GetArtifact() != nil {
				p.Event(corev1.EventTypeNormal, "GarbageCollectionSucceeded", "garbage collected artifacts for deleted resource", nil)
			}
			r.storage.remove(p.Ref)
			setArtifact(p.Object, nil)
			return controller.Done()
		},
		Finish: func(p *pass[T], _ controller.Result) {
			if p.Suspended && len(p.Object.GetConditions()) > 0 {
				markSuspended(p)
			}
		},
	}
}

// markSuspended notes that a suspended source's generation has been seen. Its Ready condition keeps its message.
func markSuspended[T object](p *pass[T]) {
	*observedGeneration(p.Object) = p.Object.GetGeneration()
	p.DeleteCondition(meta.StalledCondition)
	if ready := p.Condition(meta.ReadyCondition); ready != nil {
		p.SetCondition(*ready)
	}
}

func reportSuccess[T object](p *pass[T], done success, before *meta.Artifact) controller.Result {
	artifact := p.Object.GetArtifact()
	if artifact == before {
		p.Info(done.unchanged.message)
		p.Event(corev1.EventTypeNormal, done.unchanged.reason, done.unchanged.message, nil)
	}
	changed := !before.HasDigest(artifact.Digest)
	recovered := slices.ContainsFunc(p.Object.GetConditions(), func(c metav1.Condition) bool { return slices.Contains(failureConditions, c.Type) })
	if changed || recovered {
		if !changed && done.stored.reason == newArtifactReason {
			done.stored.reason = meta.SucceededReason
		}
		p.Info(done.stored.message)
		p.Event(corev1.EventTypeNormal, done.stored.reason, done.stored.message, map[string]string{
			controller.SourceGroup + "/revision": artifact.Revision, controller.SourceGroup + "/digest": artifact.Digest,
		})
	}
	p.DeleteCondition(failureConditions...)
	p.DeleteCondition(meta.ReconcilingCondition, meta.StalledCondition, sourcev1.ArtifactOutdatedCondition)
	p.MarkTrue(sourcev1.ArtifactInStorageCondition, done.ready.reason, done.ready.message)
	p.MarkTrue(meta.ReadyCondition, done.ready.reason, done.ready.message)
	*observedGeneration(p.Object) = p.Object.GetGeneration()
	return controller.Interval(p.Object.GetRequeueAfter())
}

func reportFailure[T object](p *pass[T], failed *failure) controller.Result {
	message := fetch.Redact(failed.err.Error())
	err := reworded(failed.err, "%s", message)
	p.Fail(err)
	markFailed(p, failed, message)
	if failed.next == stall {
		p.MarkStalled(failed.reason, message)
		*observedGeneration(p.Object) = p.Object.GetGeneration()
		p.Error(err, "reconciliation stalled")
		p.Event(corev1.EventTypeWarning, failed.reason, message, nil)
		return controller.Done()
	}
	p.MarkReconciling(meta.ProgressingWithRetryReason, progressMessage(p.Object, failed.building))
	if failed.next == backOff {
		p.Event(corev1.EventTypeWarning, failed.reason, message, nil)
		return controller.Backoff(err)
	}
	p.Info(message)
	p.Event(corev1.EventTypeNormal, failed.reason, message, nil)
	if failed.next == awaitInclude {
		return controller.Retry(includeRetryDelay)
	}
	return controller.Backoff(nil)
}

// markFailed sets the failure's own condition, and copies the first of failureConditions that is present to Ready.
func markFailed[T object](p *pass[T], failed *failure, message string) {
	p.MarkTrue(failed.condition, failed.reason, message)
	for _, conditionType := range slices.Backward(failureConditions) {
		if conditionType != failed.condition && !slices.Contains(failed.kept, conditionType) {
			p.DeleteCondition(conditionType)
		} else if present := p.Condition(conditionType); present != nil {
			p.MarkFalse(meta.ReadyCondition, present.Reason, present.Message)
		}
	}
	if failed.building.reason != "" && p.Object.GetArtifact() != nil {
		p.MarkTrue(sourcev1.ArtifactOutdatedCondition, failed.building.reason, failed.building.message)
	} else {
		p.DeleteCondition(sourcev1.ArtifactOutdatedCondition)
	}
}

// progressMessage is the message of the Reconciling condition that a failed pass leaves behind.
func progressMessage(source object, building note) string {
	switch observed := *observedGeneration(source); {
	case building.message != "":
		return "building artifact: " + building.message
	case source.GetArtifact() == nil:
		return "building artifact"
	case observed != source.GetGeneration():
		return fmt.Sprintf("processing object: new generation %d -> %d", observed, source.GetGeneration())
	}
	return "reconciliation in progress"
}
