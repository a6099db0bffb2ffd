// Package owner is the bond between a workload and what it controls: hearing of
// changes to either, adopting and releasing, and making and removing pods.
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

// Family ties parents of type P to the children of type C that they select.
type Family[P, C apiserver.Object] struct {
	Env           *kube.Env
	Parent, Child schema.GroupKind
	Selector      func(P) *metav1.LabelSelector
	// Fits, if set, is a further condition for being a parent's child.
	Fits func(P, C) bool
}

// Observe enqueues the parents that a change to a parent or a child concerns.
func (f Family[P, C]) Observe(change apiserver.Change) {
	for _, parent := range f.Concerned(change) {
		f.Env.Enqueue(parent)
	}
}

// Concerned returns the parents that a change concerns. It must be told of every change to a child.
func (f Family[P, C]) Concerned(change apiserver.Change) []apiserver.Ref {
	switch change.Ref.GroupKind() {
	case f.Parent:
		if OwnStatus(f.Env, change) {
			return nil
		}
		return []apiserver.Ref{change.Ref}
	case f.Child:
		return append(Parents(change, f.Parent), f.trackOrphan(change)...)
	}
	return nil
}

// OwnStatus reports whether a change is the controller's own write of a status, which is no news to it.
func OwnStatus(env *kube.Env, change apiserver.Change) bool {
	return change.Subresource == "status" && !change.External && change.Actor == env.API.Actor
}

// Parents returns the objects of one kind that controlled an object before or after a change.
func Parents(change apiserver.Change, kind schema.GroupKind) []apiserver.Ref {
	var parents []apiserver.Ref
	for _, child := range []apiserver.Object{change.Old, change.New} {
		if child == nil {
			continue
		}
		if parent, ok := Of(child); ok && parent.GroupKind() == kind {
			parents = append(parents, parent)
		}
	}
	return slices.Compact(parents)
}

// Of names the object that controls child, if any does.
func Of(child apiserver.Object) (apiserver.Ref, bool) {
	controller := metav1.GetControllerOfNoCopy(child)
	if controller == nil {
		return apiserver.Ref{}, false
	}
	kind := schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind()
	return apiserver.RefIn(kind, child.GetNamespace(), controller.Name), true
}

// Children returns the objects of type C that parent controls, in order of name.
func Children[C apiserver.Object](env *kube.Env, parent apiserver.Object) []C {
	return slices.DeleteFunc(kube.Only[C](env.API.Owned(parent.GetUID())), func(child C) bool {
		return child.GetNamespace() != parent.GetNamespace() || !metav1.IsControlledBy(child, parent)
	})
}

// References returns the owner references of a new child of parent.
func References(parent apiserver.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(parent, parent.GetObjectKind().GroupVersionKind())}
}

// orphans lists the children that nothing controls, so that looking for one to
// adopt costs nothing when, as nearly always, there are none.
func (f Family[P, C]) orphans() store.Records[bool] {
	return kube.Memory[bool](f.Env, "orphans/"+f.Child.Kind)
}

// trackOrphan keeps that list, and returns the parents that could now adopt the child.
func (f Family[P, C]) trackOrphan(change apiserver.Change) []apiserver.Ref {
	was, is := orphaned(change.Old), orphaned(change.New)
	if was && !is {
		f.orphans().Delete(change.Ref.Namespace, change.Ref.Name)
	}
	if !is || was && maps.Equal(change.Old.GetLabels(), change.New.GetLabels()) {
		return nil
	}
	f.orphans().Put(change.Ref.Namespace, change.Ref.Name, true)
	var suitors []apiserver.Ref
	for _, parent := range kube.Only[P](f.Env.API.List(f.Parent, change.Ref.Namespace)) {
		if child, ok := change.New.(C); ok && f.matcher(parent)(child) {
			suitors = append(suitors, apiserver.RefTo(parent))
		}
	}
	return suitors
}

func orphaned(child apiserver.Object) bool {
	return child != nil && child.GetDeletionTimestamp() == nil && metav1.GetControllerOfNoCopy(child) == nil
}

func (f Family[P, C]) matcher(parent P) func(C) bool {
	selector, err := metav1.LabelSelectorAsSelector(f.Selector(parent))
	return func(child C) bool {
		return err == nil && selector.Matches(labels.Set(child.GetLabels())) && (f.Fits == nil || f.Fits(parent, child))
	}
}

// Claim returns a parent's children, after releasing those that it no longer
// selects and adopting the orphans that it does. A parent that is being deleted does neither.
func (f Family[P, C]) Claim(parent P) ([]C, error) {
	matches := f.matcher(parent)
	children := Children[C](f.Env, parent)
	if parent.GetDeletionTimestamp() != nil {
		return slices.DeleteFunc(children, func(child C) bool { return !matches(child) }), nil
	}
	claimed := children[:0]
	for _, child := range children {
		if matches(child) {
			claimed = append(claimed, child)
		} else if _, err := f.relink(child, parent, nil); err != nil {
			return nil, fmt.Errorf("releasing %v: %w", apiserver.RefTo(child), err)
		}
	}
	for _, orphan := range f.orphansIn(parent.GetNamespace()) {
		if !matches(orphan) {
			continue
		}
		child, err := f.relink(orphan, parent, References(parent))
		if err != nil {
			return nil, fmt.Errorf("adopting %v: %w", apiserver.RefTo(orphan), err)
		}
		claimed = append(claimed, child)
	}
	return claimed, nil
}

func (f Family[P, C]) orphansIn(namespace string) []C {
	var found []C
	for key := range f.orphans().All(namespace) {
		if orphan, ok := f.Env.API.Get(apiserver.RefIn(f.Child, key.Namespace, key.Name)).(C); ok {
			found = append(found, orphan)
		}
	}
	return found
}

// relink replaces a child's references to parent.
func (f Family[P, C]) relink(child C, parent P, links []metav1.OwnerReference) (C, error) {
	child = child.DeepCopyObject().(C)
	others := slices.DeleteFunc(child.GetOwnerReferences(), func(link metav1.OwnerReference) bool {
		return link.UID == parent.GetUID()
	})
	child.SetOwnerReferences(append(others, links...))
	return Stored[C](f.Env.API.Update(child))
}

// Stored gives the result of a write its type.
func Stored[T apiserver.Object](object apiserver.Object, err error) (T, error) {
	typed, _ := object.(T)
	return typed, err
}
