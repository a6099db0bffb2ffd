package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celexpr"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// celConditions are compiled match conditions.
type celConditions struct {
	compiler   *celexpr.Compiler
	conditions []*celexpr.Program
}

func compileConditions(conditions []registration.MatchCondition) celConditions {
	compiler := celexpr.NewCompiler(celexpr.Kubernetes, "", nil)
	return celConditions{compiler, compiler.Conditions(conditions)}
}

func (c celConditions) match(input celexpr.Input) (bool, error) {
	return c.compiler.Start(input).Matches(c.conditions)
}

// celRule is the compiled CEL of a validate rule.
type celRule struct {
	celConditions
	validations []celexpr.Validation
}

func compileCEL(rule api.Rule) celRule {
	compiler := celexpr.NewCompiler(celexpr.Kubernetes, "", rule.Validate.CEL.Variables)
	return celRule{celConditions{compiler, compiler.Conditions(rule.CELPreconditions)}, compiler.Validations(rule.Validate.CEL.Expressions)}
}

// checkCEL runs the rule once for each of its parameter objects. An expression that fails to evaluate is a violation.
func (e evaluation) checkCEL() (result verdict.Verdict) {
	allParams, err := e.params(e.rule.Validate.CEL)
	if err != nil {
		return verdict.Errored("error in parameterized resource", err)
	}
	program, input := e.rule.cel(), e.celInput()
	for _, input.Params = range allParams {
		run := program.compiler.Start(input)
		if matches, err := run.Matches(program.conditions); err != nil {
			return verdict.Failed("celPreconditions resulted in error: "+err.Error(), "")
		} else if !matches {
			return verdict.Verdict{}
		}
		for _, validation := range program.validations {
			if holds, err := run.Bool(validation.Expression); err != nil {
				return verdict.Failed(fmt.Sprintf("expression '%s' resulted in error: %v", validation.Expression.Source, err), "")
			} else if !holds {
				return verdict.Failed(e.celMessage(run, validation), "")
			}
		}
	}
	return verdict.Passed
}

func (e evaluation) celMessage(run *celexpr.Evaluation, validation celexpr.Validation) string {
	computed := ""
	if validation.MessageExpression != nil {
		computed, _ = run.Text(validation.MessageExpression) // as in Kubernetes, a message that fails is left out
	}
	if computed = strings.TrimSpace(computed); strings.Contains(computed, "\n") {
		computed = ""
	}
	return cmp.Or(computed, strings.TrimSpace(cmp.Or(validation.Message, e.rule.Validate.Message)), "failed expression: "+strings.TrimSpace(validation.Expression.Source))
}

// params returns the parameter objects of a rule, or one nil if it has none.
func (e evaluation) params(cel *api.CEL) (params []map[string]any, err error) {
	if cel.ParamKind == nil || cel.ParamRef == nil {
		return []map[string]any{nil}, nil
	}
	e.Reads.MarkNotReusable()
	ref, kind := cel.ParamRef, schema.FromAPIVersionAndKind(cel.ParamKind.APIVersion, cel.ParamKind.Kind)
	resource, served := e.write.Cluster.Resource(kind)
	if !served {
		e.Budget.Stop("its paramKind " + kind.Kind + " is not served by the cluster")
	}
	namespace := ""
	if resource.Namespaced {
		namespace = cmp.Or(ref.Namespace, e.write.GetNamespace())
	}
	if ref.Name != "" {
		object, err := e.reader().Get(kind, namespace, ref.Name)
		if object != nil || err != nil {
			return append(params, object), err
		}
	} else if selector, err := metav1.LabelSelectorAsSelector(ref.Selector); err != nil {
		return nil, err
	} else if params, err = e.reader().List(kind, namespace, selector); err != nil {
		return nil, err
	}
	if len(params) == 0 && ref.ParameterNotFoundAction != nil && *ref.ParameterNotFoundAction == registration.DenyAction {
		return nil, errors.New("no params found")
	}
	return params, nil
}
