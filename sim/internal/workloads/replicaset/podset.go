package replicaset

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

// podSet is a set of interchangeable pods, which a ReplicaSet or a ReplicationController manages.
type podSet struct {
	env             *kube.Env
	parent          apiserver.Object
	template        *corev1.PodTemplateSpec
	desired         int32
	minReadySeconds int32
}

// podCounts holds the counts for the status of a podSet's parent.
type podCounts struct {
	active, labelled, ready, available, terminating int32
}

// scaleFailure says why pods could not be created or deleted. There is no failure if err is nil.
type scaleFailure struct {
	reason string
	err    error
}

// manageReplicas creates or deletes pods to approach the desired count. It returns the counts from before
// those writes, which enqueue the parent again.
func (s podSet) manageReplicas(claimed []*corev1.Pod) (podCounts, scaleFailure) {
	active := pods.Filter(claimed, pods.Active)
	availability := pods.Availability{MinReadySeconds: s.minReadySeconds, Now: s.env.Now()}
	if wait, ok := availability.NextAvailable(active); ok {
		s.env.EnqueueAfter(apiserver.RefTo(s.parent), wait)
	}
	labelled := labels.ValidatedSetSelector(s.template.Labels)
	count := podCounts{
		active:      int32(len(active)),
		labelled:    pods.Count(active, func(pod *corev1.Pod) bool { return labelled.Matches(labels.Set(pod.Labels)) }),
		ready:       pods.Count(active, pods.Ready),
		available:   pods.Count(active, availability.Available),
		terminating: pods.Count(claimed, pods.Terminating),
	}
	switch {
	case s.parent.GetDeletionTimestamp() != nil || count.active == s.desired:
		return count, scaleFailure{}
	case count.active < s.desired:
		return count, scaleFailure{"FailedCreate", s.createPods(s.desired - count.active)}
	default:
		return count, scaleFailure{"FailedDelete", s.deletePods(active, count.active-s.desired)}
	}
}

func (s podSet) createPods(by int32) error {
	if err := owner.CheckPodCount(s.env, s.parent, s.workloadReplicas()); err != nil {
		return err
	}
	return owner.IgnoreNamespaceTerminating(owner.CreateReplicas(s.env, s.parent, s.template, min(by, owner.BurstReplicas)))
}

// workloadReplicas returns how many pods the whole workload asks for. During a rollout, a Deployment divides
// them among its ReplicaSets.
func (s podSet) workloadReplicas() int32 {
	if ref, ok := owner.ControllerOf(s.parent); ok {
		if deployment := kube.Get[*appsv1.Deployment](s.env, ref); deployment != nil {
			return max(s.desired, *deployment.Spec.Replicas)
		}
	}
	return s.desired
}

func (s podSet) deletePods(active []*corev1.Pod, by int32) error {
	for _, pod := range pods.SortForDeletion(active, s.relatedPods(), s.env.Now())[:min(by, owner.BurstReplicas)] {
		if err := owner.DeletePod(s.env, s.parent, pod); err != nil {
			return err
		}
	}
	return nil
}

// relatedPods returns the active pods of all the ReplicaSets of the same Deployment, so that scaling down
// leaves the whole Deployment evenly spread.
func (s podSet) relatedPods() []*corev1.Pod {
	grandparent := metav1.GetControllerOfNoCopy(s.parent)
	if grandparent == nil {
		return nil
	}
	var related []*corev1.Pod
	for _, sibling := range kube.OfType[*appsv1.ReplicaSet](s.env.API.Owned(grandparent.UID)) {
		related = append(related, pods.Filter(owner.Children[*corev1.Pod](s.env, sibling), pods.Active)...)
	}
	return related
}
