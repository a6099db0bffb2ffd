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
type herd struct {
	env             *kube.Env
	parent          apiserver.Object
	template        *corev1.PodTemplateSpec
	want            int32
	minReadySeconds int32
}

// podCounts holds the counts for the status of a podSet's parent.
type census struct {
	active, labelled, ready, available, terminating int32
}

// scaleFailure says why pods could not be created or deleted. There is no failure if err is nil.
type failure struct {
	reason string
	err    error
}

// manageReplicas creates or deletes pods to approach the desired count. It returns the counts from before
// those writes, which enqueue the parent again.
func (h herd) tend(claimed []*corev1.Pod) (census, failure) {
	active := pods.Where(claimed, pods.Active)
	availability := pods.Availability{MinReadySeconds: h.minReadySeconds, Now: h.env.Now()}
	if wait, ok := availability.Next(active); ok {
		h.env.Wake(apiserver.RefTo(h.parent), wait)
	}
	labelled := labels.ValidatedSetSelector(h.template.Labels)
	count := census{
		active:      int32(len(active)),
		labelled:    pods.Count(active, func(pod *corev1.Pod) bool { return labelled.Matches(labels.Set(pod.Labels)) }),
		ready:       pods.Count(active, pods.Ready),
		available:   pods.Count(active, availability.Available),
		terminating: pods.Count(claimed, pods.Terminating),
	}
	switch {
	case h.parent.GetDeletionTimestamp() != nil || count.active == h.want:
		return count, failure{}
	case count.active < h.want:
		return count, failure{"FailedCreate", h.grow(h.want - count.active)}
	default:
		return count, failure{"FailedDelete", h.shrink(active, count.active-h.want)}
	}
}

func (h herd) grow(by int32) error {
	for range min(by, owner.Burst) {
		if _, err := owner.CreatePod(h.env, h.parent, owner.NewPod(h.parent, h.template)); err != nil {
			return owner.UnlessDoomed(err)
		}
	}
	return nil
}

func (h herd) shrink(active []*corev1.Pod, by int32) error {
	for _, pod := range pods.CheapestFirst(active, h.relatives(), h.env.Now())[:min(by, owner.Burst)] {
		if err := owner.DeletePod(h.env, h.parent, pod); err != nil {
			return err
		}
	}
	return nil
}

// relatedPods returns the active pods of all the ReplicaSets of the same Deployment, so that scaling down
// leaves the whole Deployment evenly spread.
func (h herd) relatives() []*corev1.Pod {
	grandparent := metav1.GetControllerOfNoCopy(h.parent)
	if grandparent == nil {
		return nil
	}
	var related []*corev1.Pod
	for _, sibling := range kube.Only[*appsv1.ReplicaSet](h.env.API.Owned(grandparent.UID)) {
		related = append(related, pods.Where(owner.Children[*corev1.Pod](h.env, sibling), pods.Active)...)
	}
	return related
}
