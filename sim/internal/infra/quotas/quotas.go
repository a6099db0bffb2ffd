// Package quotas recalculates the usage of each ResourceQuota. Admission adds to the usage when an object is
// created; only a recalculation subtracts what has been freed.
package quotas

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Controller returns the ResourceQuota controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{Name: "resourcequota-controller", New: func(env *kube.Env) kube.Controller { return controller{env} }}
}

type controller struct{ *kube.Env }

func (c controller) Observe(change apiserver.Change) {
	// A CRD has no namespace, so its change enqueues the quotas of all namespaces. Any of them may count its
	// kind.
	isCRD := change.Ref.GroupKind() == schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	if isCRD || (change.Ref.Namespace != "" && affectsUsage(change)) {
		for _, q := range c.API.List(kube.ResourceQuota, change.Ref.Namespace) {
			c.Enqueue(apiserver.RefTo(q))
		}
	}
}

// affectsUsage reports whether a change may affect a quota in a way that admission has not accounted for.
func affectsUsage(change apiserver.Change) bool {
	switch old := change.Old.(type) {
	case *corev1.Event:
		return false
	case *corev1.Pod:
		pod, exists := change.New.(*corev1.Pod)
		return !exists || pod.Generation != old.Generation || index.Finished(pod) != index.Finished(old)
	case *corev1.Service, *corev1.PersistentVolumeClaim:
		return true
	}
	return change.New == nil || change.Ref.GroupKind() == kube.ResourceQuota
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	q := kube.Get[*corev1.ResourceQuota](c.Env, ref)
	if q == nil {
		return nil
	}
	used, err := quota.CalculateUsage(q.Namespace, q.Spec.Scopes, q.Spec.Hard, generic.NewRegistry(evaluators(c.Env, q.Spec.Hard)), q.Spec.ScopeSelector)
	if err != nil || (quota.Equals(q.Status.Hard, q.Spec.Hard) && quota.Equals(q.Status.Used, used)) {
		return err
	}
	q = q.DeepCopy()
	q.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard.DeepCopy(), Used: used}
	_, err = c.API.UpdateStatus(q)
	return err
}
