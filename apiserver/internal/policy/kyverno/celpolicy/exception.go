package celpolicy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celexpr"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
)

// Exception is a compiled PolicyException of the group policies.kyverno.io.
type Exception struct {
	// Err says why the exception is not valid. It then exempts nothing.
	Err error

	namespace  string
	spec       api.CELExceptionSpec
	compiler   *celexpr.Compiler
	conditions []*celexpr.Program
}

// CompileException compiles a PolicyException.
func CompileException(object *unstructured.Unstructured) *Exception {
	x := &Exception{namespace: object.GetNamespace(), compiler: celexpr.NewCompiler(celexpr.Kyverno, "", nil)}
	if x.Err = api.DecodeSpec(object, &x.spec); x.Err == nil {
		x.conditions = x.compiler.Conditions(x.spec.MatchConditions)
		x.Err = x.compiler.Errors.ToAggregate()
	}
	return x
}

func (x *Exception) matches(p *Policy, input celexpr.Input) (bool, error) {
	cluster := input.Request.Cluster
	if x.Err != nil || !slices.Contains(x.spec.PolicyRefs, api.PolicyRef{Kind: p.Ref.Kind, Name: p.Ref.Name}) {
		return false, nil
	}
	input.Reads.MarkNotReusable()
	if !settings.AllowsExceptionsIn(cluster, x.namespace) {
		return false, nil
	}
	if expiry, err := time.Parse(time.RFC3339, x.spec.ExpiresAt); err == nil && cluster.Now().After(expiry) {
		return false, nil
	}
	return x.compiler.Start(input).Matches(x.conditions)
}
