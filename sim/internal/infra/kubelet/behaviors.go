package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

// behaviorCache holds the cluster's PodBehaviors, parsed and sorted. Stored objects are immutable, so the
// cache is valid as long as the store lists the same pointers.
type behaviorCache struct {
	objects []apiserver.Object
	sorted  []behavior.Behavior
}

// resolve merges the PodBehaviors that match a pod.
func (c *behaviorCache) resolve(env *kube.Env, pod *corev1.Pod) behavior.Resolved {
	if objects := env.API.List(kube.PodBehavior, ""); !shortcuts.Enabled() || !slices.Equal(objects, c.objects) {
		c.objects, c.sorted = objects, nil
		for _, object := range objects {
			if b, err := parseBehavior(env, object); err == nil { // reconcileBehavior reports the invalid ones
				c.sorted = append(c.sorted, b)
			}
		}
		behavior.SortByPrecedence(c.sorted)
	}
	return behavior.Resolve(pod, c.sorted, env.Now())
}

func parseBehavior(env *kube.Env, object apiserver.Object) (behavior.Behavior, error) {
	b, err := behavior.Parse(object.(*unstructured.Unstructured))
	b.SpecChangedAt, _ = specChangeTimes(env).Get("", b.Name)
	return b, err
}

// observeBehavior enqueues the pods that the old version of a PodBehavior matched. reconcileBehavior enqueues
// those that the new version matches.
func (k *kubelet) observeBehavior(change apiserver.Change) {
	name := change.Ref.Name
	if change.Old != nil {
		if change.New != nil && change.New.GetGeneration() == change.Old.GetGeneration() {
			return
		}
		if old, err := parseBehavior(k.Env, change.Old); err == nil {
			k.enqueueMatching(&old)
		}
	}
	k.failTimesCounts.Delete("", name)
	if change.New == nil {
		specChangeTimes(k.Env).Delete("", name)
		k.Cancel(change.Ref)
		return
	}
	specChangeTimes(k.Env).Put("", name, k.Now())
	k.EnqueueAfter(change.Ref, 0)
}

// reconcileBehavior runs when a PodBehavior is edited, and at each of its load steps.
func (k *kubelet) reconcileBehavior(ref apiserver.Ref) {
	object := k.API.Get(ref)
	if object == nil {
		return
	}
	b, err := parseBehavior(k.Env, object)
	if err != nil {
		k.Notice(ref, "is ignored until it is corrected: "+err.Error())
		k.Event(object, corev1.EventTypeWarning, "Invalid", err.Error())
		return
	}
	k.enqueueMatching(&b)
	if wait, more := b.NextLoadStep(k.Now()); more {
		k.EnqueueAfter(ref, wait)
	}
}

func (k *kubelet) enqueueMatching(b *behavior.Behavior) {
	for _, pod := range kube.OfType[*corev1.Pod](k.API.List(kube.Pod, b.Namespace)) {
		if pod.Spec.NodeName != "" && b.Matches(pod) {
			k.Enqueue(apiserver.RefTo(pod))
		}
	}
}

// countEarlierPods applies failTimes to containers that are never restarted, such as a Job's. Each pod is one
// attempt, so a container's earlier failures are those of earlier pods.
func (k *kubelet) countEarlierPods(state *podState, p podPlan) {
	taken := map[string]int{}
	for i := range p.containers {
		failure := p.containers[i].crash()
		if failure.Times == 0 || p.containers[i].restarts || state.Containers[i].Counted {
			continue
		}
		if _, done := taken[failure.Source]; !done {
			taken[failure.Source], _ = k.failTimesCounts.Get("", failure.Source)
			k.failTimesCounts.Put("", failure.Source, taken[failure.Source]+1)
		}
		state.Containers = slices.Clone(state.Containers)
		state.Containers[i].Failures, state.Containers[i].Counted = taken[failure.Source], true
	}
}

// specChangeTimes records when each PodBehavior's spec last changed.
func specChangeTimes(env *kube.Env) store.Records[time.Time] {
	return kube.StateTable[time.Time](env, "edits")
}
