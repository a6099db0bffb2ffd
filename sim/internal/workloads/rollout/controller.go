// Package rollout simulates the controller of Argo Rollouts, for any cluster that has the Rollout CRD.
package rollout

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/store"
)

const controllerName = "rollouts-controller"

// Controller returns the Rollout controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name: controllerName, FieldManager: controllerName,
		Watches: []schema.GroupKind{
			Kind, kube.ReplicaSet, kube.Service, kube.Deployment, podTemplateKind, analysisTemplateKind, clusterAnalysisTemplateKind, kube.ConfigMap,
		},
		New: func(env *kube.Env) kube.Controller {
			return controller{env, kube.StateTable[progress](env, "progress")}
		},
	}
}

type controller struct {
	env      *kube.Env
	progress store.Records[progress]
}

// progress is what the controller remembers of an update, in addition to the Rollout's status.
type progress struct {
	// Step is the index of the current step. A canary also has it in its status, where a person can change it.
	Step int `json:"step"`
	// AnalysisStart is when the current step's analysis began, if it has.
	AnalysisStart time.Time `json:"analysisStart,omitzero"`
	// BackgroundAnalysisStart is when a canary's background analysis began, if it has.
	BackgroundAnalysisStart time.Time `json:"backgroundAnalysisStart,omitzero"`
	// LastProgress is when the update last advanced. The progress deadline counts from it.
	LastProgress time.Time `json:"lastProgress"`
	AbortReason  string    `json:"abortReason,omitempty"`
}

func (c controller) Observe(change apiserver.Change) {
	switch kind := change.Ref.GroupKind(); {
	case kind == Kind:
		if !owner.IsOwnStatusWrite(c.env, change) {
			c.env.Enqueue(change.Ref)
		}
	case kind == kube.ConfigMap:
		if switches.Changed(change) {
			c.enqueueAll("")
		}
	case kind == kube.ReplicaSet && len(cmp.Or(change.New, change.Old).GetOwnerReferences()) > 0:
		for _, parent := range owner.Parents(change, Kind) {
			c.env.Enqueue(parent)
		}
	case change.Subresource != "status": // something that a Rollout may refer to
		c.enqueueAll(change.Ref.Namespace)
	}
}

func (c controller) enqueueAll(namespace string) {
	for _, object := range c.env.API.List(Kind, namespace) {
		c.env.Enqueue(apiserver.RefTo(object))
	}
}

// update holds the state of one Reconcile.
type update struct {
	Rollout
	env    *kube.Env
	object *unstructured.Unstructured
	// before is the status as it is stored.
	before   Status
	progress progress
	// sets has the Rollout's ReplicaSets, lowest revision first.
	sets []*appsv1.ReplicaSet
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	object := kube.Get[*unstructured.Unstructured](c.env, ref)
	if switches.NoStandIns.Enabled(c.env) {
		return nil
	}
	if object == nil || object.GetDeletionTimestamp() != nil {
		c.progress.Delete(ref.Namespace, ref.Name)
		return releaseServices(c.env, ref, nil)
	}
	if !c.env.API.HasStatusSubresource(object.GroupVersionKind()) {
		c.env.Notice(ref, "its CRD has no status subresource, which Argo Rollouts needs, so nothing acts on it")
		return nil
	}
	u := &update{env: c.env, object: object}
	var err error
	u.Rollout, err = Parse(object)
	u.before = u.Status
	u.progress, _ = c.progress.Get(ref.Namespace, ref.Name)
	if err != nil {
		err = invalidSpecError{err}
	} else {
		err = u.run()
	}
	if invalid, ok := asInvalidSpec(err); ok {
		u.refuse(invalid)
	} else if err != nil {
		u.env.Event(object, corev1.EventTypeWarning, "ReconciliationError", "Reconciliation failed with error: "+err.Error())
		return owner.IgnoreNamespaceTerminating(err)
	}
	c.progress.Put(ref.Namespace, ref.Name, u.progress)
	return u.writeStatus()
}

func (u *update) run() error {
	if u.Spec.Replicas == nil {
		// The scale subresource needs the field.
		if err := u.patchRollout(fields{"spec": fields{"replicas": 1}}); err != nil {
			return err
		}
	}
	for _, stage := range []func() error{u.resolveWorkload, u.validate, u.ensureReplicaSet} {
		if err := stage(); err != nil {
			return err
		}
	}
	u.noticeUnmodelled()
	goal := u.advance()
	for _, stage := range []func(step) error{u.switchServices, u.resize} {
		if err := stage(goal); err != nil {
			return err
		}
	}
	u.computeStatus()
	if u.Status.Phase != Healthy {
		return nil
	}
	if err := u.trimHistory(); err != nil {
		return err
	}
	return u.scaleDownWorkload()
}

func (u *update) noticeUnmodelled() {
	if canary := u.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil {
		u.env.Notice(u.ref(), "its traffic router is taken to work; the weights are not written to any Ingress, route or VirtualService")
	}
	if len(u.Spec.analyses()) > 0 {
		u.env.Notice(u.ref(), "no metric is queried: its analysis succeeds, unless a PodBehavior makes the container named analysis fail")
	}
	if u.Spec.RestartAt != nil {
		u.env.Notice(u.ref(), "spec.restartAt is not modelled, so its pods are not restarted")
	}
}

func (u *update) ref() apiserver.Ref { return apiserver.RefTo(u.object) }

// wakeAfter asks for another Reconcile after a time, and reports whether that time is still to come.
func (u *update) wakeAfter(start time.Time, length time.Duration) (waiting bool) {
	left := start.Add(length).Sub(u.env.Now())
	if left > 0 {
		u.env.EnqueueAfter(u.ref(), left)
	}
	return left > 0
}

// fields is a JSON merge patch, or a part of one.
type fields = map[string]any

func mergePatch(client apiserver.Client, ref apiserver.Ref, subresource string, patch fields) (apiserver.Object, error) {
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data, Subresource: subresource})
}

func (u *update) patchRollout(patch fields) error {
	patched, err := owner.Typed[*unstructured.Unstructured](mergePatch(u.env.API, u.ref(), "", patch))
	if err == nil {
		u.object = patched
	}
	return err
}

func (u *update) annotate(key, value string) error {
	if u.object.GetAnnotations()[key] == value {
		return nil
	}
	return u.patchRollout(fields{"metadata": fields{"annotations": fields{key: value}}})
}

// Promote ends the pause that a Rollout's strategy has put it in, as "kubectl argo rollouts promote" does. It
// reports whether there was such a pause.
func Promote(client apiserver.Client, object *unstructured.Unstructured) (bool, error) {
	if pauses, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "pauseConditions"); pauses == nil {
		return false, nil
	}
	_, err := mergePatch(client, apiserver.RefTo(object), "status", fields{"status": fields{"pauseConditions": nil}})
	return true, err
}
