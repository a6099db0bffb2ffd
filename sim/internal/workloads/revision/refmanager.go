package revision

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// RefManager manages the controller references from pods and ControllerRevisions to workloads of type P.
type RefManager[P apiserver.Object] struct {
	pods      owner.RefManager[P, *corev1.Pod]
	revisions owner.RefManager[P, *appsv1.ControllerRevision]
}

// NewRefManager returns a RefManager that selects ControllerRevisions with the same selector as pods.
func NewRefManager[P apiserver.Object](pods owner.RefManager[P, *corev1.Pod]) RefManager[P] {
	return RefManager[P]{pods, owner.RefManager[P, *appsv1.ControllerRevision]{
		Env: pods.Env, Parent: pods.Parent, Child: kube.ControllerRevision, Selector: pods.Selector,
	}}
}

// Observe enqueues the workloads that a change affects.
func (m RefManager[P]) Observe(change apiserver.Change) {
	m.pods.Observe(change)
	m.revisions.Observe(change)
}

// Claim returns a workload's pods and its revision history, after adopting and releasing both.
func (m RefManager[P]) Claim(parent P) ([]*corev1.Pod, *History, error) {
	pods, podsErr := m.pods.Claim(parent)
	revisions, err := m.revisions.Claim(parent)
	slices.SortStableFunc(revisions, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	return pods, &History{m.pods.Env, parent, revisions}, errors.Join(podsErr, err)
}
