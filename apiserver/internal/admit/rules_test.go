package admit

import (
	"testing"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

func TestMayMatchAgreesWithKubernetes(t *testing.T) {
	for _, group := range []string{"", "apps", "*"} {
		for _, pattern := range []string{"*", "*/*", "*/scale", "pods", "pods/*", "deployments", "deployments/status"} {
			rule := registration.RuleWithOperations{
				Operations: []registration.OperationType{"*"},
				Rule:       registration.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{pattern}},
			}
			for _, resource := range []string{"pods", "deployments.apps"} {
				for _, subresource := range []string{"", "status", "scale"} {
					write := admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, "default", "web",
						schema.ParseGroupResource(resource).WithVersion("v1"), subresource, admission.Update, nil, false, nil)
					if want := (&rules.Matcher{Rule: rule, Attr: write}).Matches(); TargetOf(write).mayMatch(rule) != want {
						t.Errorf("the rule for %q in %q, and a write to %s/%s: want %v", pattern, group, resource, subresource, want)
					}
				}
			}
		}
	}
}
