// Package garbagecollector deletes objects whose owners are gone, and implements foreground and orphan
// deletion.
package garbagecollector

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

// Controller returns the garbage collector.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name: "generic-garbage-collector",
		New:  func(env *kube.Env) kube.Controller { return collector{env, kube.StateTable[bool](env, "departed")} },
	}
}

type collector struct {
	*kube.Env
	// deletedOwners records owners that were custom resources and have been deleted, keyed by the dependent's UID
	// and the owner's. Their CRD may be deleted too before the collector can look them up.
	deletedOwners store.Records[bool]
}

func (c collector) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() == kube.Event {
		return
	}
	var before, after []metav1.OwnerReference
	if change.Old != nil {
		before = change.Old.GetOwnerReferences()
	}
	if change.New == nil {
		c.observeDeletion(change.Old)
	} else if after = change.New.GetOwnerReferences(); waitsForFinalizer(change.New, metav1.FinalizerDeleteDependents) || waitsForFinalizer(change.New, metav1.FinalizerOrphanDependents) {
		c.Enqueue(change.Ref)
	}
	if slices.EqualFunc(before, after, func(a, b metav1.OwnerReference) bool {
		return a.UID == b.UID && blocksOwnerDeletion(a) == blocksOwnerDeletion(b)
	}) {
		return
	}
	for _, owner := range before {
		if ref, state := c.lookUpOwner(change.Old, owner); state == ownerWaiting {
			c.Enqueue(ref)
		}
	}
	for _, owner := range after {
		if _, state := c.lookUpOwner(change.New, owner); state != ownerPresent {
			c.Enqueue(change.Ref)
		}
	}
}

func (c collector) observeDeletion(object apiserver.Object) {
	c.deletedOwners.Clear(string(object.GetUID()))
	_, custom := object.(*unstructured.Unstructured)
	for _, dependent := range c.API.Owned(object.GetUID()) {
		if custom {
			c.deletedOwners.Put(string(dependent.GetUID()), string(object.GetUID()), true)
		}
		c.Enqueue(apiserver.RefTo(dependent))
	}
}

func (c collector) Reconcile(ref apiserver.Ref) error {
	switch object := c.API.Get(ref); {
	case object == nil:
		return nil
	case waitsForFinalizer(object, metav1.FinalizerOrphanDependents):
		return c.orphanDependents(object)
	case waitsForFinalizer(object, metav1.FinalizerDeleteDependents):
		return c.awaitDependents(object)
	case object.GetDeletionTimestamp() == nil:
		return c.deleteIfUnowned(object)
	}
	return nil
}

// deleteIfUnowned deletes an object if all its owners are gone or are being deleted in the foreground. If
// only some are, it removes the references to those.
func (c collector) deleteIfUnowned(object apiserver.Object) error {
	var goneOwners []types.UID
	var ownerIsWaiting bool
	for _, owner := range object.GetOwnerReferences() {
		switch _, state := c.lookUpOwner(object, owner); state {
		case ownerAbsent, ownerWaiting:
			goneOwners, ownerIsWaiting = append(goneOwners, owner.UID), ownerIsWaiting || state == ownerWaiting
		case ownerInvalidNamespace:
			c.Event(object, corev1.EventTypeWarning, "OwnerRefInvalidNamespace", fmt.Sprintf(
				"ownerRef [%s/%s, namespace: , name: %s, uid: %s] does not exist in namespace \"\"", owner.APIVersion, owner.Kind, owner.Name, owner.UID))
		}
	}
	if len(goneOwners) == 0 {
		return nil
	}
	if len(goneOwners) < len(object.GetOwnerReferences()) {
		return c.removeOwnerReferences(object, goneOwners...)
	}
	policy := metav1.DeletePropagationBackground
	switch dependents := c.API.Owned(object.GetUID()); {
	case ownerIsWaiting && len(dependents) > 0:
		policy = metav1.DeletePropagationForeground
		if slices.ContainsFunc(dependents, func(d apiserver.Object) bool { return waitsForFinalizer(d, metav1.FinalizerDeleteDependents) }) {
			if err := c.unblockOwnerReferences(object); err != nil { // avoids a deadlock if the owner references form a cycle
				return err
			}
		}
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	return c.API.Delete(apiserver.RefTo(object), metav1.DeleteOptions{PropagationPolicy: &policy})
}

func (c collector) orphanDependents(owner apiserver.Object) error {
	var errs []error
	for _, dependent := range c.API.Owned(owner.GetUID()) {
		errs = append(errs, c.removeOwnerReferences(dependent, owner.GetUID()))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return c.removeFinalizer(owner, metav1.FinalizerOrphanDependents)
}

func (c collector) awaitDependents(owner apiserver.Object) error {
	blocked := false
	for _, dependent := range c.API.Owned(owner.GetUID()) {
		if dependent.GetDeletionTimestamp() == nil {
			c.Enqueue(apiserver.RefTo(dependent))
		}
		blocked = blocked || (dependent != owner && slices.ContainsFunc(dependent.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
			return r.UID == owner.GetUID() && blocksOwnerDeletion(r)
		}))
	}
	if blocked {
		return nil
	}
	return c.removeFinalizer(owner, metav1.FinalizerDeleteDependents)
}

func (c collector) removeOwnerReferences(object apiserver.Object, owners ...types.UID) error {
	return c.update(object, func(o apiserver.Object) {
		o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return slices.Contains(owners, r.UID) }))
	})
}

func (c collector) unblockOwnerReferences(object apiserver.Object) error {
	return c.update(object, func(o apiserver.Object) {
		owners := o.GetOwnerReferences()
		for i := range owners {
			owners[i].BlockOwnerDeletion = new(false)
		}
		o.SetOwnerReferences(owners)
	})
}

func (c collector) removeFinalizer(object apiserver.Object, finalizer string) error {
	return c.update(object, func(o apiserver.Object) {
		o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(f string) bool { return f == finalizer }))
	})
}

func (c collector) update(object apiserver.Object, change func(apiserver.Object)) error {
	object = object.DeepCopyObject().(apiserver.Object)
	change(object)
	_, err := c.API.Update(object)
	return err
}

// ownerState is the state of the object that an owner reference names.
type ownerState int

const (
	ownerPresent          ownerState = iota
	ownerAbsent                      // deleted, or replaced by another object of the same name
	ownerWaiting                     // being deleted in the foreground
	ownerKindUnknown                 // its kind is not served, so it may still appear
	ownerInvalidNamespace            // namespaced, although its dependent is cluster-scoped
)

func (c collector) lookUpOwner(dependent apiserver.Object, owner metav1.OwnerReference) (apiserver.Ref, ownerState) {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	ref := apiserver.RefIn(kind, dependent.GetNamespace(), owner.Name)
	resource, served := c.API.Resource(kind.WithVersion(""))
	switch {
	case !served:
		if _, gone := c.deletedOwners.Get(string(dependent.GetUID()), string(owner.UID)); gone {
			return ref, ownerAbsent
		}
		return ref, ownerKindUnknown
	case !resource.Namespaced:
		ref.Namespace = ""
	case ref.Namespace == "":
		return ref, ownerInvalidNamespace
	}
	switch object := c.API.Get(ref); {
	case object == nil || object.GetUID() != owner.UID:
		return ref, ownerAbsent
	case waitsForFinalizer(object, metav1.FinalizerDeleteDependents):
		return ref, ownerWaiting
	}
	return ref, ownerPresent
}

// waitsForFinalizer reports whether an object is being deleted and still has the finalizer.
func waitsForFinalizer(object apiserver.Object, finalizer string) bool {
	return object.GetDeletionTimestamp() != nil && slices.Contains(object.GetFinalizers(), finalizer)
}

func blocksOwnerDeletion(owner metav1.OwnerReference) bool {
	return ptr.Deref(owner.BlockOwnerDeletion, false)
}
