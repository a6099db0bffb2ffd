// Package daemonset runs one pod of each DaemonSet on every eligible node.
package daemonset

import (
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/revision"
)

const hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey

// Controller returns the DaemonSet controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "daemonset-controller",
		Watches: []schema.GroupKind{kube.DaemonSet, kube.Pod, kube.ControllerRevision, kube.Node},
		New: func(env *kube.Env) kube.Controller {
			return controller{env, revision.NewRefManager(owner.RefManager[*appsv1.DaemonSet, *corev1.Pod]{
				Env: env, Parent: kube.DaemonSet, Child: kube.Pod,
				Selector: func(set *appsv1.DaemonSet) *metav1.LabelSelector { return set.Spec.Selector },
			})}
		},
	}
}

type controller struct {
	env *kube.Env
	revision.RefManager[*appsv1.DaemonSet]
}

// daemonSetSync holds the state of one Reconcile of a DaemonSet.
type daemonSetSync struct {
	env *kube.Env
	set *appsv1.DaemonSet
	// hash and template are those of the latest revision, from which new pods are created.
	hash         string
	template     corev1.PodTemplateSpec
	availability pods.Availability
}

func (c controller) Observe(change apiserver.Change) {
	c.RefManager.Observe(change)
	switch kind := change.Ref.GroupKind(); {
	case kind == kube.DaemonSet && change.New == nil:
		backoffs(c.env).Clear(string(change.Old.GetUID()))
	case kind == kube.Node && affectsPlacement(change):
		for _, set := range c.env.API.List(kube.DaemonSet, "") {
			c.env.Enqueue(apiserver.RefTo(set))
		}
	}
}

func affectsPlacement(change apiserver.Change) bool {
	before, existed := change.Old.(*corev1.Node)
	after, exists := change.New.(*corev1.Node)
	return !existed || !exists || !maps.Equal(before.Labels, after.Labels) || !equality.Semantic.DeepEqual(before.Spec.Taints, after.Spec.Taints)
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	set := kube.Get[*appsv1.DaemonSet](c.env, ref)
	if set == nil || set.DeletionTimestamp != nil {
		return nil
	}
	claimed, history, err := c.Claim(set)
	if err != nil {
		return err
	}
	s := daemonSetSync{env: c.env, set: set, availability: pods.Availability{MinReadySeconds: set.Spec.MinReadySeconds, Now: c.env.Now()}}
	latest, err := history.Record(&set.Spec.Template, revision.Naming{
		Label: hashLabel,
		Hash: func([]byte) (string, error) {
			return revision.TemplateHash(&set.Spec.Template, set.Status.CollisionCount)
		},
	})
	if apierrors.IsAlreadyExists(err) {
		status := *set.Status.DeepCopy()
		status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
		return errors.Join(err, s.updateStatus(status))
	} else if err != nil {
		return owner.IgnoreNamespaceTerminating(err)
	}
	generation, _ := daemonutil.GetTemplateGeneration(set) // on an error, the pods only lack the generation label
	s.hash = latest.Labels[hashLabel]
	s.template = daemonutil.CreatePodTemplate(set.Spec.Template, generation, s.hash)

	nodes := s.nodeStates(claimed)
	status := s.status(nodes)
	err = s.apply(plan(s.updateStrategy(int(status.DesiredNumberScheduled)), nodes))
	if wait, ok := s.availability.NextAvailable(claimed); ok {
		c.env.EnqueueAfter(ref, wait)
	}
	inUse := func(r *appsv1.ControllerRevision) bool {
		return r == latest || slices.ContainsFunc(claimed, func(pod *corev1.Pod) bool { return pod.Labels[hashLabel] == r.Labels[hashLabel] })
	}
	return errors.Join(err, s.updateStatus(status), history.Trim(*set.Spec.RevisionHistoryLimit, inUse))
}

func (s daemonSetSync) updateStrategy(desiredNodes int) updateStrategy {
	if s.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return updateStrategy{}
	}
	// Validation has already rejected the values that would cause an error here.
	maxSurge, _ := daemonutil.SurgeCount(s.set, desiredNodes)
	maxUnavailable, _ := daemonutil.UnavailableCount(s.set, desiredNodes)
	return updateStrategy{rolling: true, maxSurge: maxSurge, maxUnavailable: max(1, maxUnavailable)}
}

// status computes the DaemonSet's status. It counts nodes, and judges each node by its oldest pod.
func (s daemonSetSync) status(nodes []nodeState) appsv1.DaemonSetStatus {
	old := s.set.Status.DeepCopy()
	status := appsv1.DaemonSetStatus{ObservedGeneration: s.set.Generation, CollisionCount: old.CollisionCount, Conditions: old.Conditions}
	count := func(total *int32, counts bool) {
		if counts {
			*total++
		}
	}
	for _, state := range nodes {
		count(&status.DesiredNumberScheduled, state.shouldRun)
		if len(state.pods) == 0 {
			continue
		}
		count(&status.NumberMisscheduled, !state.shouldRun)
		count(&status.CurrentNumberScheduled, state.shouldRun)
		count(&status.NumberReady, state.shouldRun && state.pods[0].ready)
		count(&status.NumberAvailable, state.shouldRun && state.pods[0].available)
		count(&status.UpdatedNumberScheduled, state.shouldRun && state.pods[0].updated)
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	return status
}

func (s daemonSetSync) updateStatus(status appsv1.DaemonSetStatus) error {
	if equality.Semantic.DeepEqual(status, s.set.Status) {
		return nil
	}
	set := s.set.DeepCopy()
	set.Status = status
	_, err := s.env.API.UpdateStatus(set)
	return err
}
