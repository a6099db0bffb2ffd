// Package hpa scales workloads to their load, as HorizontalPodAutoscalers ask.
package hpa

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/store"
)

// period is the time between evaluations, and before the first.
const period = 15 * time.Second

// watched holds all that the evaluation of a built-in target depends on.
var watched = []schema.GroupKind{
	kube.HorizontalPodAutoscaler, kube.Pod, kube.PodBehavior,
	kube.Deployment, kube.ReplicaSet, kube.StatefulSet, kube.ReplicationController,
}

// Controller runs HorizontalPodAutoscalers.
func Controller() kube.Spec {
	return kube.Spec{
		Name:    "horizontal-pod-autoscaler",
		Watches: watched,
		New: func(env *kube.Env) kube.Controller {
			return controller{env, kube.Memory[memory](env, "autoscalers"), kube.Memory[time.Time](env, "resting")}
		},
	}
}

type controller struct {
	env      *kube.Env
	memories store.Records[memory]
	// resting holds the autoscalers whose evaluations would all come out the same
	// until something changes, with the time of their last. They have no timer.
	resting store.Records[time.Time]
}

// memory is what the controller knows of an autoscaler beyond its status.
type memory struct {
	history
	// Selector is its target's, by which two autoscalers of the same pods find each other.
	Selector string `json:"selector,omitempty"`
}

func (c controller) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() != kube.HorizontalPodAutoscaler {
		c.rouse()
		return
	}
	if owner.OwnStatus(c.env, change) {
		return
	}
	c.rouse()
	switch {
	case change.New == nil:
		c.memories.Delete(change.Ref.Namespace, change.Ref.Name)
		c.env.Cancel(change.Ref)
	case change.Old == nil:
		c.env.Wake(change.Ref, period)
	}
}

// rouse puts the resting autoscalers back on their beat, as if they had never left it.
func (c controller) rouse() {
	if c.resting.Len() == 0 {
		return
	}
	now := c.env.Now()
	for key, since := range c.resting.All("") {
		skipped := since.Add(now.Sub(since).Truncate(period))
		m, _ := c.memories.Get(key.Namespace, key.Name)
		if len(m.Proposals) > 0 {
			m.Proposals = []mark{{m.Proposals[0].Replicas, skipped}}
			c.memories.Put(key.Namespace, key.Name, m)
		}
		c.env.Poll(apiserver.RefIn(kube.HorizontalPodAutoscaler, key.Namespace, key.Name), skipped.Add(period).Sub(now))
	}
	c.resting.Clear("")
}

// Reconcile never fails: what goes wrong is in the status, and the next period is the retry.
func (c controller) Reconcile(ref apiserver.Ref) error {
	hpa := kube.Get[*autoscalingv2.HorizontalPodAutoscaler](c.env, ref)
	if hpa == nil {
		return nil
	}
	e := &evaluation{controller: c, hpa: hpa, status: hpa.Status.DeepCopy()}
	e.memory, _ = c.memories.Get(ref.Namespace, ref.Name)
	before := e.memory.Selector
	e.run()
	c.memories.Put(ref.Namespace, ref.Name, e.memory)
	if e.memory.Selector != before {
		c.rouse() // it may now share its pods with one that rests
	}

	changed := !equality.Semantic.DeepEqual(e.status, &hpa.Status)
	if changed {
		hpa = hpa.DeepCopy()
		hpa.Status = *e.status
		if _, err := c.env.API.UpdateStatus(hpa); err != nil {
			e.warn("FailedUpdateStatus", err.Error())
		}
	}
	switch {
	case e.moving:
		c.env.Wake(ref, period)
	case !changed && e.steady():
		c.resting.Put(ref.Namespace, ref.Name, c.env.Now())
	default:
		c.env.Poll(ref, period)
	}
	return nil
}

// steady reports whether time alone can change nothing that the evaluation saw.
func (e *evaluation) steady() bool {
	scripted := func(behavior *unstructured.Unstructured) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(behavior.Object, "spec", "load")
		return found
	}
	return !e.warned && len(e.memory.Changes) == 0 && len(e.memory.Proposals) == 1 && e.memory.Proposals[0].At.Equal(e.env.Now()) &&
		slices.Contains(watched, e.target.GroupKind()) &&
		int(pods.Count(e.pods, pods.Ready)) == len(e.pods) &&
		!slices.ContainsFunc(kube.Only[*unstructured.Unstructured](e.env.API.List(kube.PodBehavior, "")), scripted)
}
