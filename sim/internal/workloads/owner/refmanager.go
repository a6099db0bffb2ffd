// Package owner handles the controller references between a workload and its children. It maps changes to the
// affected workloads, adopts and releases children, and creates and deletes pods.
package owner

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

// RefManager manages the controller references from children of type C to the parents of type P that select
// them, like Kubernetes' ControllerRefManager.
type RefManager[P, C apiserver.Object] struct {
	Env           *kube.Env
	Parent, Child schema.GroupKind
	Selector      func(P) *metav1.LabelSelector
	// Filter, if set, is a condition that a child must meet in addition to matching the selector.
	Filter func(P, C) bool
}

// Observe enqueues the parents that are affected by a change to a parent or a child.
func (m RefManager[P, C]) Observe(change apiserver.Change) {
	for _, parent := range m.AffectedParents(change) {
		m.Env.Enqueue(parent)
	}
}

// AffectedParents returns the parents that a change affects. It also tracks orphans, so it must be called for
// every change to a child.
func (m RefManager[P, C]) AffectedParents(change apiserver.Change) []apiserver.Ref {
	switch change.Ref.GroupKind() {
	case m.Parent:
		if IsOwnStatusWrite(m.Env, change) {
			return nil
		}
		return []apiserver.Ref{change.Ref}
	case m.Child:
		return append(Parents(change, m.Parent), m.trackOrphan(change)...)
	}
	return nil
}

// IsOwnStatusWrite reports whether a change is the controller's own status update, which it need not react
// to.
func IsOwnStatusWrite(env *kube.Env, change apiserver.Change) bool {
	return change.Subresource == "status" && !change.External && change.Actor == env.API.Actor
}

// Parents returns the objects of one kind that controlled an object before or after a change.
func Parents(change apiserver.Change, kind schema.GroupKind) []apiserver.Ref {
	var parents []apiserver.Ref
	for _, child := range []apiserver.Object{change.Old, change.New} {
		if child == nil {
			continue
		}
		if parent, ok := ControllerOf(child); ok && parent.GroupKind() == kind {
			parents = append(parents, parent)
		}
	}
	return slices.Compact(parents)
}

// ControllerOf returns the object that controls child, if there is one.
func ControllerOf(child apiserver.Object) (apiserver.Ref, bool) {
	controller := metav1.GetControllerOfNoCopy(child)
	if controller == nil {
		return apiserver.Ref{}, false
	}
	kind := schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind()
	return apiserver.RefIn(kind, child.GetNamespace(), controller.Name), true
}

// Children returns the objects of type C that parent controls, in order of name.
func Children[C apiserver.Object](env *kube.Env, parent apiserver.Object) []C {
	return slices.DeleteFunc(kube.OfType[C](env.API.Owned(parent.GetUID())), func(child C) bool {
		return child.GetNamespace() != parent.GetNamespace() || !metav1.IsControlledBy(child, parent)
	})
}

// References returns the owner references of a new child of parent.
func References(parent apiserver.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(parent, parent.GetObjectKind().GroupVersionKind())}
}

// orphans returns the table of children that have no controller. It is nearly always empty, so looking for a
// child to adopt costs almost nothing.
func (m RefManager[P, C]) orphans() store.Records[bool] {
	return kube.StateTable[bool](m.Env, "orphans/"+m.Child.Kind)
}

// trackOrphan updates the table of orphans, and returns the parents that could now adopt the child.
func (m RefManager[P, C]) trackOrphan(change apiserver.Change) []apiserver.Ref {
	was, is := orphaned(change.Old), orphaned(change.New)
	if was && !is {
		m.orphans().Delete(change.Ref.Namespace, change.Ref.Name)
	}
	if !is || was && maps.Equal(change.Old.GetLabels(), change.New.GetLabels()) {
		return nil
	}
	m.orphans().Put(change.Ref.Namespace, change.Ref.Name, true)
	var adopters []apiserver.Ref
	for _, parent := range kube.OfType[P](m.Env.API.List(m.Parent, change.Ref.Namespace)) {
		if child, ok := change.New.(C); ok && m.matcher(parent)(child) {
			adopters = append(adopters, apiserver.RefTo(parent))
		}
	}
	return adopters
}

func orphaned(child apiserver.Object) bool {
	return child != nil && child.GetDeletionTimestamp() == nil && metav1.GetControllerOfNoCopy(child) == nil
}

func (m RefManager[P, C]) matcher(parent P) func(C) bool {
	selector, err := metav1.LabelSelectorAsSelector(m.Selector(parent))
	return func(child C) bool {
		return err == nil && selector.Matches(labels.Set(child.GetLabels())) && (m.Filter == nil || m.Filter(parent, child))
	}
}

// Claim returns a parent's children. First it releases those that the parent no longer selects, and adopts
// the orphans that it does select. A parent that is being deleted neither releases nor adopts.
func (m RefManager[P, C]) Claim(parent P) ([]C, error) {
	matches := m.matcher(parent)
	children := Children[C](m.Env, parent)
	if parent.GetDeletionTimestamp() != nil {
		return slices.DeleteFunc(children, func(child C) bool { return !matches(child) }), nil
	}
	claimed := children[:0]
	for _, child := range children {
		if matches(child) {
			claimed = append(claimed, child)
		} else if _, err := m.setReferences(child, parent, nil); err != nil {
			return nil, fmt.Errorf("releasing %v: %w", apiserver.RefTo(child), err)
		}
	}
	for _, orphan := range m.orphansIn(parent.GetNamespace()) {
		if !matches(orphan) {
			continue
		}
		child, err := m.setReferences(orphan, parent, References(parent))
		if err != nil {
			return nil, fmt.Errorf("adopting %v: %w", apiserver.RefTo(orphan), err)
		}
		claimed = append(claimed, child)
	}
	return claimed, nil
}

func (m RefManager[P, C]) orphansIn(namespace string) []C {
	var found []C
	for key := range m.orphans().All(namespace) {
		if orphan, ok := m.Env.API.Get(apiserver.RefIn(m.Child, key.Namespace, key.Name)).(C); ok {
			found = append(found, orphan)
		}
	}
	return found
}

// setReferences replaces a child's owner references to parent.
func (m RefManager[P, C]) setReferences(child C, parent P, references []metav1.OwnerReference) (C, error) {
	child = child.DeepCopyObject().(C)
	others := slices.DeleteFunc(child.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		return reference.UID == parent.GetUID()
	})
	child.SetOwnerReferences(append(others, references...))
	return Typed[C](m.Env.API.Update(child))
}

// Typed converts the object that a write returns to type T.
func Typed[T apiserver.Object](object apiserver.Object, err error) (T, error) {
	typed, _ := object.(T)
	return typed, err
}
