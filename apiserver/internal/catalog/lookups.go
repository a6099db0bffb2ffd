package catalog

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Namespaces finds a cluster's namespaces, or nil.
type Namespaces interface {
	Namespace(name string) *corev1.Namespace
}

type namespacesKey struct{}

// WithNamespaces tells the strategies, which all clusters share, where a request's namespaces are.
func WithNamespaces(ctx context.Context, namespaces Namespaces) context.Context {
	return context.WithValue(ctx, namespacesKey{}, namespaces)
}

// contextNamespaces is the client with which claims for devices read their namespace's labels.
type contextNamespaces struct {
	corev1client.NamespaceInterface
}

func (contextNamespaces) Get(ctx context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	if namespace := ctx.Value(namespacesKey{}).(Namespaces).Namespace(name); namespace != nil {
		return namespace, nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), name)
}

// noResolver is for strategies that insist on a resolver but use it only with an authorizer.
type noResolver struct{}

func (noResolver) Resolve(schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	return schema.GroupVersionResource{}, errors.ErrUnsupported
}
