// Package hpa implements HorizontalPodAutoscalers, which scale workloads according to their load.
package hpa

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/store"
)

// syncPeriod is the time between evaluations, and before the first one.
const syncPeriod = 15 * time.Second

// watchedKinds lists every kind that the evaluation of a built-in target depends on.
var watchedKinds = []schema.GroupKind{
	kube.HorizontalPodAutoscaler, kube.Pod, kube.PodBehavior,
	kube.Deployment, kube.ReplicaSet, kube.StatefulSet, kube.ReplicationController,
}

// Controller returns the HorizontalPodAutoscaler controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "horizontal-pod-autoscaler",
		Watches: watchedKinds,
		New: func(env *kube.Env) kube.Controller {
			return controller{env, kube.StateTable[hpaState](env, "autoscalers"), kube.StateTable[time.Time](env, "resting")}
		},
	}
}

type controller struct {
	env    *kube.Env
	states store.Records[hpaState]
	// parked holds the HPAs that have no timer, each with the time of its last evaluation. Parking is a shortcut:
	// an HPA is parked when every evaluation would give the same result until a watched object changes.
	parked store.Records[time.Time]
}

// hpaState is what the controller stores about an HPA in addition to its status.
type hpaState struct {
	history
	// Selector is the target's pod selector. It is used to detect two HPAs that select the same pods.
	Selector string `json:"selector,omitempty"`
}

func (c controller) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() != kube.HorizontalPodAutoscaler {
		c.unparkAll()
		return
	}
	if owner.IsOwnStatusWrite(c.env, change) {
		return
	}
	c.unparkAll()
	switch {
	case change.New == nil:
		c.states.Delete(change.Ref.Namespace, change.Ref.Name)
		c.env.Cancel(change.Ref)
	case change.Old == nil:
		c.env.EnqueueAfter(change.Ref, syncPeriod)
	}
}

// unparkAll gives the parked HPAs the timers and proposals that they would have if they had been evaluated in
// every period.
func (c controller) unparkAll() {
	if c.parked.Len() == 0 {
		return
	}
	now := c.env.Now()
	for key, since := range c.parked.All("") {
		skipped := since.Add(now.Sub(since).Truncate(syncPeriod))
		state, _ := c.states.Get(key.Namespace, key.Name)
		if len(state.Proposals) > 0 {
			state.Proposals = []timedReplicas{{state.Proposals[0].Replicas, skipped}}
			c.states.Put(key.Namespace, key.Name, state)
		}
		c.env.EnqueuePeriodic(apiserver.RefIn(kube.HorizontalPodAutoscaler, key.Namespace, key.Name), skipped.Add(syncPeriod).Sub(now))
	}
	c.parked.Clear("")
}

// Reconcile never returns an error. Failures are reported in the status, and the next evaluation is the
// retry.
func (c controller) Reconcile(ref apiserver.Ref) error {
	hpa := kube.Get[*autoscalingv2.HorizontalPodAutoscaler](c.env, ref)
	if hpa == nil {
		return nil
	}
	e := &evaluation{controller: c, hpa: hpa, status: hpa.Status.DeepCopy()}
	e.state, _ = c.states.Get(ref.Namespace, ref.Name)
	before := e.state.Selector
	e.run()
	c.states.Put(ref.Namespace, ref.Name, e.state)
	if e.state.Selector != before {
		c.unparkAll() // the HPA may now select the same pods as a parked one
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
	case e.scaling:
		c.env.EnqueueAfter(ref, syncPeriod)
	case shortcuts.Enabled() && !changed && e.canPark():
		c.parked.Put(ref.Namespace, ref.Name, c.env.Now())
	default:
		c.env.EnqueuePeriodic(ref, syncPeriod)
	}
	return nil
}

// canPark reports whether the evaluation's result can only change when a watched object changes, and not
// through the passing of time.
func (e *evaluation) canPark() bool {
	hasLoadSteps := func(behavior *unstructured.Unstructured) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(behavior.Object, "spec", "load")
		return found
	}
	return !e.warned && len(e.state.Changes) == 0 && len(e.state.Proposals) == 1 && e.state.Proposals[0].At.Equal(e.env.Now()) &&
		slices.Contains(watchedKinds, e.target.GroupKind()) &&
		int(pods.Count(e.pods, pods.Ready)) == len(e.pods) &&
		!slices.ContainsFunc(kube.OfType[*unstructured.Unstructured](e.env.API.List(kube.PodBehavior, "")), hasLoadSteps)
}
