// Package statefulset runs StatefulSets: numbered pods, each with its own claims.
package statefulset

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/revision"
)

// Controller returns the StatefulSet controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "statefulset-controller",
		Watches: []schema.GroupKind{kube.StatefulSet, kube.Pod, kube.ControllerRevision},
		New: func(env *kube.Env) kube.Controller {
			return controller{env, revision.NewRefManager(owner.RefManager[*appsv1.StatefulSet, *corev1.Pod]{
				Env: env, Parent: kube.StatefulSet, Child: kube.Pod,
				Selector: func(set *appsv1.StatefulSet) *metav1.LabelSelector { return set.Spec.Selector },
				Filter:   func(set *appsv1.StatefulSet, pod *corev1.Pod) bool { return pod.Name == podName(set, ordinalOf(pod)) },
			})}
		},
	}
}

type controller struct {
	env *kube.Env
	revision.RefManager[*appsv1.StatefulSet]
}

// statefulSetSync holds the state of one Reconcile of a StatefulSet.
type statefulSetSync struct {
	env          *kube.Env
	set          *appsv1.StatefulSet
	desired      desiredState
	availability pods.Availability
	// current is the revision that a rollout started from, and update is the revision that it leads to.
	current, update *appsv1.ControllerRevision
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	set := kube.Get[*appsv1.StatefulSet](c.env, ref)
	if set == nil || set.DeletionTimestamp != nil {
		return nil
	}
	claimed, history, err := c.Claim(set)
	if err != nil {
		return err
	}
	s := statefulSetSync{env: c.env, set: set, desired: desiredStateOf(&set.Spec)}
	s.availability = pods.Availability{MinReadySeconds: set.Spec.MinReadySeconds, Now: c.env.Now()}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	s.update, err = history.Record(&set.Spec.Template, revision.Naming{
		Label: "controller.kubernetes.io/hash",
		Hash:  func(data []byte) (string, error) { return revision.DataHash(data, collisions), nil },
	})
	if apierrors.IsAlreadyExists(err) {
		status := *set.Status.DeepCopy()
		status.CollisionCount = new(collisions + 1)
		return errors.Join(err, s.updateStatus(status))
	} else if err != nil {
		return owner.IgnoreNamespaceTerminating(err)
	}
	s.current = cmp.Or(history.Get(set.Status.CurrentRevision), s.update)

	err = owner.IgnoreNamespaceTerminating(s.syncPods(claimed))
	claimed = owner.Children[*corev1.Pod](c.env, set)
	if wait, ok := s.availability.NextAvailable(claimed); ok {
		c.env.EnqueueAfter(ref, wait)
	}
	status := s.status(claimed)
	inUse := func(r *appsv1.ControllerRevision) bool {
		return r.Name == status.CurrentRevision || r == s.update || slices.ContainsFunc(claimed, hasRevision(r))
	}
	return errors.Join(err, s.updateStatus(status), history.Trim(*set.Spec.RevisionHistoryLimit, inUse))
}

func desiredStateOf(spec *appsv1.StatefulSetSpec) desiredState {
	desired := desiredState{
		ordered:        spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		rolling:        spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType,
		maxUnavailable: 1,
	}
	if spec.Ordinals != nil {
		desired.first = int(spec.Ordinals.Start)
	}
	desired.end, desired.partition = desired.first+int(*spec.Replicas), desired.first
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil {
		desired.partition += int(ptr.Deref(rolling.Partition, 0))
		// This fails only when maxUnavailable is not set, and the default is 1.
		limit, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(*spec.Replicas), false)
		desired.maxUnavailable = max(1, limit)
	}
	return desired
}

// hasRevision returns a predicate that matches the pods of a revision.
func hasRevision(r *appsv1.ControllerRevision) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[appsv1.StatefulSetRevisionLabel] == r.Name }
}

func (s statefulSetSync) syncPods(claimed []*corev1.Pod) error {
	byOrdinal, replicas := map[int]*corev1.Pod{}, map[int]replica{}
	var errs []error
	for _, pod := range claimed {
		ordinal := ordinalOf(pod)
		byOrdinal[ordinal] = pod
		replicas[ordinal] = replica{
			available:   pods.Active(pod) && s.availability.Available(pod),
			terminating: pod.DeletionTimestamp != nil, finished: pods.Finished(pod), outdated: !hasRevision(s.update)(pod),
		}
		errs = append(errs, s.repairPod(pod))
	}
	next := plan(s.desired, replicas)
	for _, ordinal := range next.remove {
		errs = append(errs, s.recordPodEvent("Delete", byOrdinal[ordinal].Name, owner.Delete(s.env, byOrdinal[ordinal])))
	}
	for _, ordinal := range next.create {
		if err := s.createPod(ordinal); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	return errors.Join(errs...)
}

func (s statefulSetSync) status(all []*corev1.Pod) appsv1.StatefulSetStatus {
	notTerminating := pods.Filter(all, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: s.set.Generation,
		Replicas:           int32(len(all)),
		ReadyReplicas:      pods.Count(all, pods.Ready),
		AvailableReplicas:  pods.Count(all, s.availability.Available),
		CurrentRevision:    s.current.Name,
		CurrentReplicas:    pods.Count(notTerminating, hasRevision(s.current)),
		UpdateRevision:     s.update.Name,
		UpdatedReplicas:    pods.Count(notTerminating, hasRevision(s.update)),
		CollisionCount:     new(ptr.Deref(s.set.Status.CollisionCount, 0)),
		Conditions:         slices.Clone(s.set.Status.Conditions),
	}
	if want := *s.set.Spec.Replicas; status.Replicas == want && status.UpdatedReplicas == want && status.ReadyReplicas == want {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	return status
}

func (s statefulSetSync) updateStatus(status appsv1.StatefulSetStatus) error {
	if equality.Semantic.DeepEqual(status, s.set.Status) {
		return nil
	}
	set := s.set.DeepCopy()
	set.Status = status
	_, err := s.env.API.UpdateStatus(set)
	return err
}
