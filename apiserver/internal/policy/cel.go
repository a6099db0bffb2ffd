package policy

import (
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// CEL is a compiled list of validations, which runs as in a ValidatingAdmissionPolicy and has the same cost limits.
// It is safe for concurrent use.
type CEL struct {
	validator   validating.Validator
	reads       *reuse.CEL
	expressions []string
	// Errors lists the expressions that do not compile. Each of them also fails when it is evaluated.
	Errors []error
}

// CELFailure is a validation that is false or, under failurePolicy Fail, that could not be evaluated.
type CELFailure struct {
	Message string
	IsError bool
}

// CompileCEL compiles a spec's variables, match conditions and validations. The expressions can use params if the
// spec has a ParamKind, whatever its value. The spec's match constraints are ignored.
func CompileCEL(spec *registration.ValidatingAdmissionPolicySpec) CEL {
	validator, errs := admit.CompileValidating(spec)
	c := CEL{validator: validator, reads: reuse.NewCEL(spec.Variables), Errors: errs}
	for _, condition := range spec.MatchConditions {
		c.expressions = append(c.expressions, condition.Expression)
	}
	for _, validation := range spec.Validations {
		c.expressions = append(c.expressions, validation.Expression)
		if validation.MessageExpression != "" { // it is always evaluated, and counts towards the limit
			c.expressions = append(c.expressions, validation.MessageExpression)
		}
	}
	return c
}

// decodedParams hands its content to CEL as it is. A plain Unstructured would be encoded and decoded on each use.
type decodedParams struct{ *unstructured.Unstructured }

func (p decodedParams) ToUnstructured() any { return p.Object }

// Validate returns the validations that a request fails. The params may be nil, and are not listed in reads.
func (c CEL) Validate(r *Request, params runtime.Object, reads *reuse.Reads) []CELFailure {
	c.reads.List(reads, c.expressions...)
	// CEL is given the objects as they are already decoded. It would otherwise convert them again, several times.
	decoded := &admission.VersionedAttributes{Attributes: r.Attributes, VersionedKind: r.GetKind()}
	if object := r.Object(); object != nil {
		decoded.VersionedObject.Set(&unstructured.Unstructured{Object: object})
	}
	if old := r.OldObject(); old != nil {
		decoded.VersionedOldObject.Set(&unstructured.Unstructured{Object: old})
	}
	if custom, ok := params.(*unstructured.Unstructured); ok {
		params = decodedParams{custom}
	}
	result := c.validator.Validate(r.ctx, r.GetResource(), decoded, params, r.Namespace(), celconfig.RuntimeCELCostBudget, r.Cluster.Authorizer())
	var failures []CELFailure
	for _, decision := range result.Decisions {
		if decision.Evaluation == validating.EvalError {
			reads.MarkNotReusable() // an error's text may quote any value
		}
		if decision.Action == validating.ActionDeny {
			failures = append(failures, CELFailure{Message: decision.Message, IsError: decision.Evaluation == validating.EvalError})
		}
	}
	return failures
}
