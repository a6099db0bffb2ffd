// Package namespaces creates the default objects in each namespace, populates service account token Secrets,
// and deletes the content of a deleted namespace.
package namespaces

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// deletionDelay is how long Kubernetes' namespace controller waits before it acts on a deleted namespace.
const deletionDelay = 5 * time.Second

// DeletionController returns the controller that deletes the content of a terminating namespace.
func DeletionController() kube.ControllerSpec {
	return kube.ControllerSpec{Name: "namespace-controller", New: func(env *kube.Env) kube.Controller { return deletionController{env} }}
}

type deletionController struct{ *kube.Env }

func (d deletionController) Observe(change apiserver.Change) {
	ref := change.Ref
	if ref.GroupKind() != kube.Namespace {
		if ref.Namespace == "" || (change.New != nil && change.New.GetDeletionTimestamp() == nil) {
			return
		}
		ref = apiserver.RefIn(kube.Namespace, "", ref.Namespace)
	}
	if namespace := d.API.Get(ref); namespace != nil && namespace.GetDeletionTimestamp() != nil {
		d.Enqueue(ref)
	}
}

func (d deletionController) Reconcile(ref apiserver.Ref) error {
	namespace := kube.Get[*corev1.Namespace](d.Env, ref)
	if namespace == nil || namespace.DeletionTimestamp == nil || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	if wait := namespace.DeletionTimestamp.Add(deletionDelay).Sub(d.Now()); wait > 0 {
		d.EnqueueAfter(ref, wait)
		return nil
	}
	// Pods are deleted first, so that no pod outlives the policies that restrict it.
	left := remainingContent{resources: map[string]int{}, finalizers: map[string]int{}}
	d.deleteAll(namespace.Name, kube.Pod, "pods", &left)
	if len(left.resources) == 0 {
		seen := map[schema.GroupKind]bool{}
		for _, resource := range d.API.Resources() {
			if kind := resource.Kind.GroupKind(); resource.Namespaced && !seen[kind] {
				seen[kind] = true
				d.deleteAll(namespace.Name, kind, resource.Plural, &left)
			}
		}
	}
	namespace = namespace.DeepCopy()
	namespace.Status.Conditions = left.conditions(namespace.Status.Conditions, d.Timestamp())
	_, err := d.API.UpdateStatus(namespace)
	if err = errors.Join(append(left.failures, err)...); err != nil || len(left.resources) > 0 {
		return err
	}
	return d.API.Finalize(namespace.Name)
}

// deleteAll deletes the objects of one kind, and adds those that remain to left.
func (d deletionController) deleteAll(namespace string, kind schema.GroupKind, plural string, left *remainingContent) {
	var failure error
	for _, object := range d.API.List(kind, namespace) {
		ref := apiserver.RefTo(object)
		if object.GetDeletionTimestamp() == nil {
			if err := d.API.Delete(ref, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); failure == nil {
				failure = err
			}
		}
		if object = d.API.Get(ref); object != nil {
			left.resources[plural+"."+kind.Group]++
			for _, finalizer := range object.GetFinalizers() {
				left.finalizers[finalizer]++
			}
		}
	}
	if failure != nil {
		left.failures = append(left.failures, failure)
	}
}
