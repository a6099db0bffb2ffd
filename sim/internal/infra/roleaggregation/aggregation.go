// Package roleaggregation fills in the rules of ClusterRoles that have an aggregationRule.
package roleaggregation

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const controllerName = "clusterrole-aggregation-controller"

// Controller returns the ClusterRole aggregation controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:         controllerName,
		FieldManager: controllerName,
		Watches:      []schema.GroupKind{kube.ClusterRole},
		New:          func(env *kube.Env) kube.Controller { return aggregator{env} },
	}
}

type aggregator struct{ *kube.Env }

func (a aggregator) Observe(change apiserver.Change) {
	for _, role := range index.AggregatingRoles(a.Env) {
		affected := slices.ContainsFunc(selectors(role), func(s labels.Selector) bool {
			return s.Matches(labels.Set(change.Latest().GetLabels())) || (change.Old != nil && s.Matches(labels.Set(change.Old.GetLabels())))
		})
		if affected || (role.Name == change.Ref.Name && change.Actor != controllerName) {
			a.Enqueue(apiserver.RefTo(role))
		}
	}
}

func (a aggregator) Reconcile(ref apiserver.Ref) error {
	role := kube.Get[*rbacv1.ClusterRole](a.Env, ref)
	if role == nil || role.AggregationRule == nil {
		return nil
	}
	rules := aggregate(role, kube.OfType[*rbacv1.ClusterRole](a.API.List(kube.ClusterRole, "")))
	if equality.Semantic.DeepEqual(rules, role.Rules) {
		return nil
	}
	next := *role
	next.Rules = rules
	_, err := a.API.Update(next.DeepCopy())
	return err
}

// aggregate returns the distinct rules of the matching roles, ordered by selector and then by position in
// all.
func aggregate(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	seen := map[string]bool{}
	for _, selector := range selectors(role) {
		for _, other := range all {
			if other.Name == role.Name || !selector.Matches(labels.Set(other.Labels)) {
				continue
			}
			for _, rule := range other.Rules {
				if key := rule.String(); !seen[key] {
					seen[key] = true
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

func selectors(role *rbacv1.ClusterRole) []labels.Selector {
	var all []labels.Selector
	for i := range role.AggregationRule.ClusterRoleSelectors {
		if selector, err := metav1.LabelSelectorAsSelector(&role.AggregationRule.ClusterRoleSelectors[i]); err == nil {
			all = append(all, selector)
		}
	}
	return all
}
