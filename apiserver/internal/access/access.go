// Package access authenticates and authorizes requests. It implements service account tokens, impersonation,
// RBAC, and the review APIs such as TokenReview and SubjectAccessReview.
package access

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
)

// Objects reads stored objects. They are shared, and in their storage versions.
type Objects interface {
	// Get returns an object, or nil.
	Get(kind schema.GroupKind, namespace, name string) runtime.Object
	// List returns the objects of a kind, sorted by name. An empty namespace means all namespaces.
	List(kind schema.GroupKind, namespace string) []runtime.Object
}

// Authorizer authorizes requests against the stored roles and bindings. It has no state, so it is cheap to
// create one for each snapshot.
type Authorizer struct{ roles storedRoles }

// NewAuthorizer returns an Authorizer that reads objects.
func NewAuthorizer(objects Objects) Authorizer { return Authorizer{storedRoles{objects}} }

// Authorize allows administrators everything. Other users are allowed what their role bindings grant.
func (a Authorizer) Authorize(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	if isAdministrator(request.GetUser()) {
		return authorizer.DecisionAllow, "", nil
	}
	return a.rbac().Authorize(ctx, request)
}

// Check returns Kubernetes' Forbidden error unless the request is allowed.
func (a Authorizer) Check(ctx context.Context, request authorizer.Attributes) error {
	decision, reason, err := a.Authorize(ctx, request)
	switch {
	case decision == authorizer.DecisionAllow:
		return nil
	case err != nil:
		return apierrors.NewInternalError(err)
	}
	return responsewriters.ForbiddenStatusError(request, reason)
}

func (a Authorizer) rbac() *rbac.RBACAuthorizer { return rbac.New(a.roles, a.roles, a.roles, a.roles) }

func isAdministrator(who user.Info) bool {
	return who != nil && slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup)
}

// storedRoles lets Kubernetes' RBAC code read roles and bindings from the store.
type storedRoles struct{ objects Objects }

func (s storedRoles) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	if role, ok := s.objects.Get(rbacKind("Role"), namespace, name).(*rbacv1.Role); ok {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("role"), name)
}

func (s storedRoles) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	if role, ok := s.objects.Get(rbacKind("ClusterRole"), "", name).(*rbacv1.ClusterRole); ok {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("clusterrole"), name)
}

func (s storedRoles) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	return typed[*rbacv1.RoleBinding](s.objects.List(rbacKind("RoleBinding"), namespace)), nil
}

func (s storedRoles) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return typed[*rbacv1.ClusterRoleBinding](s.objects.List(rbacKind("ClusterRoleBinding"), "")), nil
}

func rbacKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}
}

func typed[T runtime.Object](objects []runtime.Object) []T {
	result := make([]T, len(objects))
	for i, object := range objects {
		result[i] = object.(T)
	}
	return result
}
