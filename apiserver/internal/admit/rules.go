package admit

import (
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
)

// mayMatch reports whether a rule could match some write to the target. It looks only at the group and the
// resource, so Kubernetes' own matcher still decides each write.
func (t Target) mayMatch(rule registration.RuleWithOperations) bool {
	// Events are the only resource that two groups serve, and a rule for either can match both.
	inGroup := slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, t.Resource.Group) || t.Resource.Resource == "events"
	return inGroup && slices.ContainsFunc(rule.Resources, func(pattern string) bool {
		resource, subresource, _ := strings.Cut(pattern, "/")
		return (resource == "*" || resource == t.Resource.Resource) && (subresource == "*" || subresource == t.Subresource)
	})
}

// mayMatchPolicy is like mayMatch, for an admission policy's constraints.
func (t Target) mayMatchPolicy(constraints *registration.MatchResources) bool {
	return constraints == nil || len(constraints.ResourceRules) == 0 ||
		slices.ContainsFunc(constraints.ResourceRules, func(rule registration.NamedRuleWithOperations) bool { return t.mayMatch(rule.RuleWithOperations) })
}

// update is an update of a stored object that leaves its labels unchanged.
type update struct {
	Target
	stored  metav1.Object
	objects Objects
}

// selectingEngine is an [Engine] whose rules also name operations, and select objects and namespaces by their labels.
type selectingEngine interface {
	mutatesUpdate(update) bool
	validatesUpdate(update) bool
}

func (w webhooks) mutatesUpdate(u update) bool   { return w.mayCallFor(mutatingHooks(w.Cluster), u) }
func (w webhooks) validatesUpdate(u update) bool { return w.mayCallFor(validatingHooks(w.Cluster), u) }

func (w webhooks) mayCallFor(hooks []hook, u update) bool {
	return slices.ContainsFunc(hooks, func(h hook) bool {
		constraints := h.GetMatchResources()
		constraints.NamespaceSelector, constraints.ObjectSelector = h.GetNamespaceSelector(), h.GetObjectSelector()
		return len(constraints.ResourceRules) > 0 && w.isExternal(h) && u.mayBeSelected(&constraints)
	})
}

func (p policies) mutatesUpdate(u update) bool {
	return slices.ContainsFunc(list[mutating.Policy](p.cluster, mutatingPolicyKind, ""),
		func(policy *mutating.Policy) bool { return u.mayBeSelected(policy.Spec.MatchConstraints) })
}

func (p policies) validatesUpdate(u update) bool {
	return slices.ContainsFunc(p.validatingPolicies(), func(policy *validating.Policy) bool { return u.mayBeSelected(policy.Spec.MatchConstraints) })
}

// mayBeSelected is like mayMatchPolicy, but also looks at the operations and the selectors.
func (u update) mayBeSelected(constraints *registration.MatchResources) bool {
	if constraints == nil || len(constraints.ResourceRules) == 0 {
		return true
	}
	matches := slices.ContainsFunc(constraints.ResourceRules, func(rule registration.NamedRuleWithOperations) bool {
		return (slices.Contains(rule.Operations, registration.Update) || slices.Contains(rule.Operations, registration.OperationAll)) && u.mayMatch(rule.RuleWithOperations)
	})
	if !matches || excludes(constraints.ObjectSelector, u.stored) {
		return false
	}
	namespace, found := u.objects.Get(namespaceKind, "", u.stored.GetNamespace()).(metav1.Object)
	return !found || !excludes(constraints.NamespaceSelector, namespace)
}

// excludes reports whether a selector is set and valid, and does not match an object's labels.
func excludes(selector *metav1.LabelSelector, object metav1.Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector != nil && err == nil && !parsed.Empty() && !parsed.Matches(labels.Set(object.GetLabels()))
}
