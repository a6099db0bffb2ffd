package lookup

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// Roles returns the Roles, as NAMESPACE:NAME, and the ClusterRoles that are bound to a user.
func Roles(cluster policy.Cluster, requester user.Info) (roles, clusterRoles []string) {
	add := func(subjects []rbacv1.Subject, role rbacv1.RoleRef, namespace string) {
		switch {
		case !IsSubject(requester, subjects, namespace):
		case role.Kind == "Role":
			roles = append(roles, namespace+":"+role.Name)
		default:
			clusterRoles = append(clusterRoles, role.Name)
		}
	}
	for _, object := range cluster.List(schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}, "") {
		binding := object.(*rbacv1.RoleBinding)
		add(binding.Subjects, binding.RoleRef, binding.Namespace)
	}
	for _, object := range cluster.List(schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}, "") {
		binding := object.(*rbacv1.ClusterRoleBinding)
		add(binding.Subjects, binding.RoleRef, "")
	}
	slices.Sort(roles)
	slices.Sort(clusterRoles)
	return slices.Compact(roles), slices.Compact(clusterRoles)
}

// IsSubject reports whether a user is one of the subjects, whose names may have wildcards. The namespace is that of
// the service accounts that name none.
func IsSubject(requester user.Info, subjects []rbacv1.Subject, namespace string) bool {
	return slices.ContainsFunc(subjects, func(subject rbacv1.Subject) bool {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			return wildcard.Match(serviceaccount.MakeUsername(cmp.Or(subject.Namespace, namespace), subject.Name), requester.GetName())
		case rbacv1.GroupKind:
			return slices.ContainsFunc(requester.GetGroups(), func(group string) bool { return wildcard.Match(subject.Name, group) })
		}
		return wildcard.Match(subject.Name, requester.GetName())
	})
}
