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
type catalog struct {
	objects []apiserver.Object
	ranked  []behavior.Behavior
}

// resolve merges the PodBehaviors that match a pod.
func (c *catalog) scriptFor(env *kube.Env, pod *corev1.Pod) behavior.Script {
	if objects := env.API.List(kube.PodBehavior, ""); !shortcuts.Enabled() || !slices.Equal(objects, c.objects) {
		c.objects, c.ranked = objects, nil
		for _, object := range objects {
			if b, err := parse(env, object); err == nil { // reconcileBehavior reports the invalid ones
				c.ranked = append(c.ranked, b)
			}
		}
		behavior.Rank(c.ranked)
	}
	return behavior.ScriptFor(pod, c.ranked, env.Now())
}

func parse(env *kube.Env, object apiserver.Object) (behavior.Behavior, error) {
	b, err := behavior.Parse(object.(*unstructured.Unstructured))
	b.Since, _ = edits(env).Get("", b.Name)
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
		if old, err := parse(k.Env, change.Old); err == nil {
			k.wakeMatching(&old)
		}
	}
	k.spoiled.Delete("", name)
	if change.New == nil {
		edits(k.Env).Delete("", name)
		k.Cancel(change.Ref)
		return
	}
	edits(k.Env).Put("", name, k.Now())
	k.Wake(change.Ref, 0)
}

// reconcileBehavior runs when a PodBehavior is edited, and at each of its load steps.
func (k *kubelet) reconcileBehavior(ref apiserver.Ref) {
	object := k.API.Get(ref)
	if object == nil {
		return
	}
	b, err := parse(k.Env, object)
	if err != nil {
		k.Notice(ref, "is ignored until it is corrected: "+err.Error())
		k.Event(object, corev1.EventTypeWarning, "Invalid", err.Error())
		return
	}
	k.wakeMatching(&b)
	if wait, more := b.NextStep(k.Now()); more {
		k.Wake(ref, wait)
	}
}

func (k *kubelet) wakeMatching(b *behavior.Behavior) {
	for _, pod := range kube.Only[*corev1.Pod](k.API.List(kube.Pod, b.Namespace)) {
		if pod.Spec.NodeName != "" && b.Matches(pod) {
			k.Enqueue(apiserver.RefTo(pod))
		}
	}
}

// countEarlierPods applies failTimes to containers that are never restarted, such as a Job's. Each pod is one
// attempt, so a container's earlier failures are those of earlier pods.
func (k *kubelet) countEarlierPods(l *life, p plan) {
	taken := map[string]int{}
	for i := range p.containers {
		fault := p.containers[i].crash()
		if fault.Times == 0 || p.containers[i].restarts || l.Containers[i].Counted {
			continue
		}
		if _, done := taken[fault.Source]; !done {
			taken[fault.Source], _ = k.spoiled.Get("", fault.Source)
			k.spoiled.Put("", fault.Source, taken[fault.Source]+1)
		}
		l.Containers = slices.Clone(l.Containers)
		l.Containers[i].Failures, l.Containers[i].Counted = taken[fault.Source], true
	}
}

// specChangeTimes records when each PodBehavior's spec last changed.
func edits(env *kube.Env) store.Records[time.Time] { return kube.Memory[time.Time](env, "edits") }
