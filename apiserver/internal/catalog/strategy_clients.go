package catalog

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Namespaces looks up a cluster's namespaces. Namespace returns nil for a missing namespace.
type Namespaces interface {
	Namespace(name string) *corev1.Namespace
}

type namespacesKey struct{}

// WithNamespaces returns a context through which strategies can read the cluster's namespaces. All clusters
// share the strategies, so a strategy cannot hold that reference itself.
func WithNamespaces(ctx context.Context, namespaces Namespaces) context.Context {
	return context.WithValue(ctx, namespacesKey{}, namespaces)
}

// contextNamespaces is the client that the ResourceClaim and ResourceClaimTemplate strategies use to read
// namespace labels.
type contextNamespaces struct {
	corev1client.NamespaceInterface
}

func (contextNamespaces) Get(ctx context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	if namespace := ctx.Value(namespacesKey{}).(Namespaces).Namespace(name); namespace != nil {
		return namespace, nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), name)
}

// noResolver is for strategies that require a resolver but use it only when they have an authorizer.
type noResolver struct{}

func (noResolver) Resolve(schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	return schema.GroupVersionResource{}, errors.ErrUnsupported
}

// allowEverything is the authorizer for strategies that make checks of their own.
var allowEverything authorizer.AuthorizerFunc = func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionAllow, "", nil
}
