package admit

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
)

// namespaceLifecycle refuses new objects in namespaces that are missing or terminating, and protects the
// system namespaces from deletion. It replaces Kubernetes' own plugin, which sleeps whenever a namespace is
// missing.
type namespaceLifecycle struct {
	*admission.Handler
	objects Objects
}

func newNamespaceLifecycle(objects Objects) namespaceLifecycle {
	return namespaceLifecycle{admission.NewHandler(admission.Create, admission.Delete), objects}
}

func (l namespaceLifecycle) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	isNamespace := a.GetKind().GroupKind() == namespaceKind
	switch {
	case a.GetOperation() == admission.Delete:
		if isNamespace && isPermanent(a.GetName()) {
			return admission.NewForbidden(a, errors.New("this namespace may not be deleted"))
		}
		return nil
	case isNamespace, a.GetNamespace() == "", a.GetResource().Resource == "localsubjectaccessreviews":
		return nil
	}

	namespace := get[corev1.Namespace](l.objects, namespaceKind, "", a.GetNamespace())
	switch {
	case namespace == nil:
		return apierrors.NewNotFound(corev1.Resource("namespaces"), a.GetNamespace())
	case namespace.Status.Phase == corev1.NamespaceTerminating:
		return terminatingError(a)
	}
	return nil
}

func isPermanent(namespace string) bool {
	return namespace == metav1.NamespaceDefault || namespace == metav1.NamespaceSystem || namespace == metav1.NamespacePublic
}

// terminatingError returns a Forbidden error with the NamespaceTerminating cause, which tells controllers not
// to retry.
func terminatingError(a admission.Attributes) error {
	err := admission.NewForbidden(a, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", a.GetNamespace()))
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		status.ErrStatus.Details.Causes = []metav1.StatusCause{{
			Type:    corev1.NamespaceTerminatingCause,
			Message: fmt.Sprintf("namespace %s is being terminated", a.GetNamespace()),
			Field:   "metadata.namespace",
		}}
	}
	return err
}
