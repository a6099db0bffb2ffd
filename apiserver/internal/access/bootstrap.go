package access

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// Bootstrap returns the roles and bindings that every cluster starts with. They are shared between clusters,
// so copy an object before changing it.
func Bootstrap() []runtime.Object { return bootstrap() }

var bootstrap = sync.OnceValue(func() []runtime.Object {
	roles := slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles())
	slices.SortFunc(roles, func(a, b rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) })
	for aggregate(roles) {
	}

	objects := pointers(roles)
	objects = append(objects, pointers(slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()))...)
	local, bindings := bootstrappolicy.NamespaceRoles(), bootstrappolicy.NamespaceRoleBindings()
	for _, namespace := range slices.Sorted(maps.Keys(local)) {
		objects = append(objects, pointers(local[namespace])...)
	}
	for _, namespace := range slices.Sorted(maps.Keys(bindings)) {
		objects = append(objects, pointers(bindings[namespace])...)
	}
	return objects
})

// aggregate runs one pass of ClusterRole aggregation, and reports whether any role changed. Doing this at
// bootstrap gives the view, edit and admin roles their rules before the clock first advances.
func aggregate(roles []rbacv1.ClusterRole) (changed bool) {
	for i, role := range roles {
		if role.AggregationRule == nil {
			continue
		}
		var rules []rbacv1.PolicyRule
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			for _, part := range roles {
				if labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(part.Labels)) {
					rules = union(rules, part.Rules)
				}
			}
		}
		changed = changed || !reflect.DeepEqual(rules, role.Rules)
		roles[i].Rules = rules
	}
	return changed
}

func union(rules, more []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	for _, rule := range more {
		if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return reflect.DeepEqual(r, rule) }) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func pointers[T any](values []T) []runtime.Object {
	objects := make([]runtime.Object, len(values))
	for i := range values {
		objects[i] = any(&values[i]).(runtime.Object)
	}
	return objects
}
