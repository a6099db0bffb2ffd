package background

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
)

// The labels of a generated object.
const (
	policyLabel           = "generate.kyverno.io/policy-name"
	policyNamespaceLabel  = "generate.kyverno.io/policy-namespace"
	ruleLabel             = "generate.kyverno.io/rule-name"
	triggerGroupLabel     = "generate.kyverno.io/trigger-group"
	triggerVersionLabel   = "generate.kyverno.io/trigger-version"
	triggerKindLabel      = "generate.kyverno.io/trigger-kind"
	triggerNamespaceLabel = "generate.kyverno.io/trigger-namespace"
	triggerUIDLabel       = "generate.kyverno.io/trigger-uid"
)

func addLabels(object *unstructured.Unstructured, rule *rules.Rule, trigger policy.Object) {
	kind := trigger.GetObjectKind().GroupVersionKind()
	labels := map[string]string{}
	maps.Copy(labels, object.GetLabels())
	maps.Copy(labels, map[string]string{
		"app.kubernetes.io/managed-by": "kyverno",
		policyLabel:                    rule.Policy.Ref.Name,
		policyNamespaceLabel:           rule.Policy.Ref.Namespace,
		ruleLabel:                      rule.Name,
		triggerGroupLabel:              kind.Group,
		triggerVersionLabel:            kind.Version,
		triggerKindLabel:               kind.Kind,
		triggerNamespaceLabel:          trigger.GetNamespace(),
		triggerUIDLabel:                string(trigger.GetUID()),
	})
	object.SetLabels(labels)
}

// isFrom reports whether a rule generated an object.
func isFrom(rule *rules.Rule, object policy.Object) bool {
	labels := object.GetLabels()
	return labels[ruleLabel] == rule.Name && labels[policyLabel] == rule.Policy.Ref.Name && labels[policyNamespaceLabel] == rule.Policy.Ref.Namespace
}

// generated returns the objects that a rule has generated.
func (c Controller) generated(rule *rules.Rule) (objects []policy.Object) {
	for _, template := range rule.Templates() {
		for _, kind := range rules.KindsOf(template, c.Env) {
			for _, object := range c.Env.List(kind.GroupKind(), "") {
				if isFrom(rule, object) {
					objects = append(objects, object)
				}
			}
		}
	}
	return objects
}

// generatedFor returns the objects that a rule has generated for one trigger.
func (c Controller) generatedFor(rule *rules.Rule, trigger types.UID) []policy.Object {
	return slices.DeleteFunc(c.generated(rule), func(object policy.Object) bool { return object.GetLabels()[triggerUIDLabel] != string(trigger) })
}
