package admit

import (
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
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
