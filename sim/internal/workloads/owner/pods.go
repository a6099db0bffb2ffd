package owner

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// BurstReplicas is the most pods that a workload creates or deletes in one Reconcile. It keeps a huge replica
// count from holding the world lock for long.
const BurstReplicas = 500

// NewPod builds a pod from a template, with parent as its controller. The API server generates its name.
func NewPod(parent apiserver.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName:    parent.GetName() + "-",
			Namespace:       parent.GetNamespace(),
			Labels:          template.Labels,
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: References(parent),
		},
		Spec: template.Spec,
	}
}

// CreatePod creates a pod and reports the outcome in an Event about its parent.
func CreatePod(env *kube.Env, parent apiserver.Object, pod *corev1.Pod) (*corev1.Pod, error) {
	created, err := Typed[*corev1.Pod](env.API.Create(pod))
	reportCreation(env, parent, created, err)
	return created, err
}

// CreateReplicas creates pods from one template, and reports each as CreatePod does. It stops at the first error.
func CreateReplicas(env *kube.Env, parent apiserver.Object, template *corev1.PodTemplateSpec, count int32) error {
	replicas := env.API.PodReplicas(NewPod(parent, template))
	for range count {
		created, err := Typed[*corev1.Pod](replicas.Create())
		if reportCreation(env, parent, created, err); err != nil {
			return err
		}
	}
	return nil
}

func reportCreation(env *kube.Env, parent apiserver.Object, created *corev1.Pod, err error) {
	switch {
	case err == nil:
		env.Event(parent, corev1.EventTypeNormal, "SuccessfulCreate", "Created pod: "+created.Name)
	case !IsNamespaceTerminating(err):
		env.Event(parent, corev1.EventTypeWarning, "FailedCreate", "Error creating: "+err.Error())
	}
}

// DeletePod deletes a pod and reports the outcome in an Event about its parent.
func DeletePod(env *kube.Env, parent apiserver.Object, pod *corev1.Pod) error {
	err := Delete(env, pod)
	if err != nil {
		env.Event(parent, corev1.EventTypeWarning, "FailedDelete", "Error deleting: "+err.Error())
		return err
	}
	env.Event(parent, corev1.EventTypeNormal, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	return nil
}

// Delete deletes an object, leaving its dependents to the garbage collector. It ignores NotFound.
func Delete(env *kube.Env, object apiserver.Object) error {
	err := env.API.Delete(apiserver.RefTo(object), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IsNamespaceTerminating reports whether a create was rejected because the namespace is being deleted. The
// parent is about to be deleted too, so the error needs neither an Event nor a retry.
func IsNamespaceTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// IgnoreNamespaceTerminating returns nil if [IsNamespaceTerminating] is true of err, and err otherwise.
func IgnoreNamespaceTerminating(err error) error {
	if IsNamespaceTerminating(err) {
		return nil
	}
	return err
}
