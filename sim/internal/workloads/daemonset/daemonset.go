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
func Controller() kube.Spec {
	return kube.Spec{
		Name:    "daemonset-controller",
		Watches: []schema.GroupKind{kube.DaemonSet, kube.Pod, kube.ControllerRevision, kube.Node},
		New: func(env *kube.Env) kube.Controller {
			return controller{env, revision.Beside(owner.Family[*appsv1.DaemonSet, *corev1.Pod]{
				Env: env, Parent: kube.DaemonSet, Child: kube.Pod,
				Selector: func(set *appsv1.DaemonSet) *metav1.LabelSelector { return set.Spec.Selector },
			})}
		},
	}
}

type controller struct {
	env *kube.Env
	revision.Workloads[*appsv1.DaemonSet]
}

// daemonSetSync holds the state of one Reconcile of a DaemonSet.
type step struct {
	env *kube.Env
	set *appsv1.DaemonSet
	// hash and template are those of the latest revision, from which new pods are created.
	hash         string
	template     corev1.PodTemplateSpec
	availability pods.Availability
}

func (c controller) Observe(change apiserver.Change) {
	c.Workloads.Observe(change)
	switch kind := change.Ref.GroupKind(); {
	case kind == kube.DaemonSet && change.New == nil:
		failures(c.env).Clear(string(change.Old.GetUID()))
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
	s := step{env: c.env, set: set, availability: pods.Availability{MinReadySeconds: set.Spec.MinReadySeconds, Now: c.env.Now()}}
	latest, err := history.Record(&set.Spec.Template, revision.Naming{
		Label: hashLabel,
		Hash: func([]byte) (string, error) {
			return revision.TemplateHash(&set.Spec.Template, set.Status.CollisionCount)
		},
	})
	if apierrors.IsAlreadyExists(err) {
		status := *set.Status.DeepCopy()
		status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
		return errors.Join(err, s.publish(status))
	} else if err != nil {
		return owner.UnlessDoomed(err)
	}
	generation, _ := daemonutil.GetTemplateGeneration(set) // on an error, the pods only lack the generation label
	s.hash = latest.Labels[hashLabel]
	s.template = daemonutil.CreatePodTemplate(set.Spec.Template, generation, s.hash)

	posts := s.survey(claimed)
	status := s.status(posts)
	err = s.act(plan(s.pace(int(status.DesiredNumberScheduled)), posts))
	if wait, ok := s.availability.Next(claimed); ok {
		c.env.Wake(ref, wait)
	}
	inUse := func(r *appsv1.ControllerRevision) bool {
		return r == latest || slices.ContainsFunc(claimed, func(pod *corev1.Pod) bool { return pod.Labels[hashLabel] == r.Labels[hashLabel] })
	}
	return errors.Join(err, s.publish(status), history.Trim(*set.Spec.RevisionHistoryLimit, inUse))
}

func (s step) pace(nodes int) pace {
	if s.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return pace{}
	}
	// Validation has already rejected the values that would cause an error here.
	surge, _ := daemonutil.SurgeCount(s.set, nodes)
	unavailable, _ := daemonutil.UnavailableCount(s.set, nodes)
	return pace{rolling: true, surge: surge, unavailable: max(1, unavailable)}
}

// status computes the DaemonSet's status. It counts nodes, and judges each node by its oldest pod.
func (s step) status(posts []post) appsv1.DaemonSetStatus {
	old := s.set.Status.DeepCopy()
	status := appsv1.DaemonSetStatus{ObservedGeneration: s.set.Generation, CollisionCount: old.CollisionCount, Conditions: old.Conditions}
	count := func(total *int32, counts bool) {
		if counts {
			*total++
		}
	}
	for _, at := range posts {
		count(&status.DesiredNumberScheduled, at.wanted)
		if len(at.daemons) == 0 {
			continue
		}
		count(&status.NumberMisscheduled, !at.wanted)
		count(&status.CurrentNumberScheduled, at.wanted)
		count(&status.NumberReady, at.wanted && at.daemons[0].ready)
		count(&status.NumberAvailable, at.wanted && at.daemons[0].available)
		count(&status.UpdatedNumberScheduled, at.wanted && at.daemons[0].updated)
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	return status
}

func (s step) publish(status appsv1.DaemonSetStatus) error {
	if equality.Semantic.DeepEqual(status, s.set.Status) {
		return nil
	}
	set := s.set.DeepCopy()
	set.Status = status
	_, err := s.env.API.UpdateStatus(set)
	return err
}
