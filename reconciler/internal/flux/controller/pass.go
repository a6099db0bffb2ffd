package controller

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
)

// Finalizer is the finalizer of every object that Flux reconciles.
const Finalizer = "finalizers.fluxcd.io"

// statusAttempts is how often a status write is tried if it meets a conflict.
const statusAttempts = 5

// Pass is one reconciliation of one object.
type Pass[T Object, S any] struct {
	*Env
	Ref apiserver.Ref
	// Object is the pass's own copy. It keeps the spec that the object had when the pass began.
	Object T
	// State is zero when the pass begins, and is kept while it waits.
	State S
	// Resumed is true if the pass has waited.
	Resumed bool
	// Suspended is true if the pass does nothing because of spec.suspend.
	Suspended bool
	Began     time.Time
	// Client writes to the home cluster, with the component's name as its field manager.
	Client apiserver.Client

	component Component
	failure   *Failure
}

func (q *workQueue[T, S]) newPass(ref apiserver.Ref, shared T, began time.Time) *Pass[T, S] {
	return &Pass[T, S]{
		Env: q.env, Ref: ref, Object: shared.DeepCopyObject().(T), Began: began,
		Client: q.env.Home.Client(q.Component.Name), component: q.Component,
	}
}

// call does the next part of a pass's work.
func (q *workQueue[T, S]) call(p *Pass[T, S]) Result {
	switch deleting := p.Object.GetDeletionTimestamp() != nil; {
	case deleting && q.Finalize != nil && hasFinalizer(p.Object):
		return q.Finalize(p)
	case deleting:
		return Done()
	case q.isStatic(p.Object):
		reflect.ValueOf(statusOf(p.Object)).Elem().SetZero()
		return Done()
	case !hasFinalizer(p.Object):
		return Backoff(p.setFinalizer(true))
	case !p.Resumed && IsSuspended(p.stored()):
		p.Info("Reconciliation is suspended for this object")
		p.Suspended, p.failure = true, q.env.lastFailure(p.Ref) // its conditions stay too
		return Done()
	}
	return q.Reconcile(p)
}

func (q *workQueue[T, S]) isStatic(object T) bool { return q.Static != nil && q.Static(object) }

// finish ends a pass. It returns a backoff in place of the given result if a write fails.
func (q *workQueue[T, S]) finish(p *Pass[T, S], result Result) Result {
	if q.Finish != nil {
		q.Finish(p, result)
	}
	if requestedAt, ok := meta.ReconcileAnnotationValue(p.Object.GetAnnotations()); ok && !q.isStatic(p.Object) {
		statusOf(p.Object).(meta.StatusWithHandledReconcileRequestSetter).SetLastHandledReconcileRequest(requestedAt)
	}
	q.env.setFailure(p.Ref, p.failure)
	err := p.WriteStatus()
	if p.Object.GetDeletionTimestamp() != nil && result.IsDone() || q.isStatic(p.Object) {
		err = errors.Join(err, p.setFinalizer(false))
	}
	if err != nil {
		result = Backoff(errors.Join(result.err, err))
	}
	if result.err != nil {
		p.Error(result.err, "Reconciler error")
	}
	return result
}

// stored returns the pass's object as it is now, or nil if it has been deleted or replaced.
func (p *Pass[T, S]) stored() apiserver.Object {
	if stored := p.Home.Get(p.Ref); stored != nil && stored.GetUID() == p.Object.GetUID() {
		return stored
	}
	return nil
}

func (p *Pass[T, S]) statusClient() apiserver.Client {
	client := p.Home.Client(p.component.StatusManager)
	client.Actor = p.component.Name
	return client
}

func statusOf(object Object) any {
	return reflect.ValueOf(object).Elem().FieldByName("Status").Addr().Interface()
}

// WriteStatus writes the status of the pass's object, unless that would change nothing.
func (p *Pass[T, S]) WriteStatus() error {
	var err error
	for range statusAttempts {
		stored := p.stored()
		old, _ := fieldsOf(stored)["status"].(map[string]any)
		status, encodeErr := jsonvalue.Encode(statusOf(p.Object), old)
		if encodeErr != nil || stored == nil || len(old)+len(status) == 0 || jsonvalue.Equal(old, status) {
			return encodeErr
		}
		updated := &unstructured.Unstructured{Object: maps.Clone(fieldsOf(stored))}
		updated.Object["status"] = status
		_, err = p.statusClient().UpdateStatus(updated)
		if apierrors.IsNotFound(err) { // the CRD has no status subresource
			_, err = p.statusClient().Update(updated)
		}
		if !apierrors.IsConflict(err) {
			break
		}
	}
	return err
}

func hasFinalizer(object apiserver.Object) bool {
	return slices.Contains(object.GetFinalizers(), Finalizer)
}

// setFinalizer adds the finalizer to the stored object, or removes it.
func (p *Pass[T, S]) setFinalizer(present bool) error {
	stored := p.stored()
	if stored == nil || hasFinalizer(stored) == present {
		return nil
	}
	finalizers := slices.DeleteFunc(slices.Clone(stored.GetFinalizers()), func(name string) bool { return name == Finalizer })
	if present {
		finalizers = append(finalizers, Finalizer)
	}
	patch, err := json.Marshal(map[string]map[string][]string{"metadata": {"finalizers": finalizers}})
	if err == nil {
		_, err = p.statusClient().Patch(p.Ref, apiserver.Patch{Type: types.MergePatchType, Data: patch})
	}
	return err
}

// Event records an Event about the pass's object.
func (p *Pass[T, S]) Event(eventType, reason, message string, annotations map[string]string) {
	p.Host.Event(p.component.Name, p.Object, eventType, reason, message, annotations)
}

// Notice tells the user that the pass's object relies on something that is not modelled.
func (p *Pass[T, S]) Notice(text string) { p.Host.Notice(p.Ref, text) }
