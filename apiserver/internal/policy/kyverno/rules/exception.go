package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// Exception is a compiled PolicyException of the group kyverno.io.
type Exception struct {
	// Err says why the exception could not be read. It then exempts nothing.
	Err error

	namespace string
	spec      api.ExceptionSpec
	match     matcher
}

// CompileException compiles a PolicyException.
func CompileException(object *unstructured.Unstructured) *Exception {
	x := &Exception{namespace: object.GetNamespace()}
	if x.Err = api.DecodeSpec(object, &x.spec); x.Err == nil {
		x.match = compileMatch(x.spec.Match)
	}
	for i := range x.match.filters {
		x.match.filters[i].Resources.Operations = nil // Kyverno ignores them in an exception
	}
	return x
}

func (x *Exception) names(rule *Rule) bool {
	return slices.ContainsFunc(x.spec.Exceptions, func(excepted api.ExceptedRules) bool {
		return excepted.PolicyName == rule.Policy.Key() && wildcard.MatchAny(excepted.RuleNames, rule.Name)
	})
}

// exceptions returns the exceptions to the rule that match the write.
func (e evaluation) exceptions() (matching []*Exception) {
	for _, x := range e.write.exceptions {
		if !x.names(e.rule) {
			continue
		}
		e.Reads.MarkNotReusable()
		if !x.match.matches(e.write) || !settings.AllowsExceptionsIn(e.write.Cluster, x.namespace) {
			continue
		}
		if holds, _, _ := e.Holds(x.spec.Conditions); holds { // conditions that fail to evaluate exempt nothing
			matching = append(matching, x)
		}
	}
	return matching
}

// isExcepted reports whether an exception exempts the write from the whole rule, and not only from some of the
// controls of a podSecurity rule.
func (e evaluation) isExcepted() bool {
	hasControls := e.rule.Validate != nil && e.rule.Validate.PodSecurity != nil
	return slices.ContainsFunc(e.exceptions(), func(x *Exception) bool { return !hasControls || len(x.spec.PodSecurity) == 0 })
}
