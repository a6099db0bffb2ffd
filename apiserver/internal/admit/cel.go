package admit

import (
	"encoding/json"
	"reflect"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitopsim/gitopsim/apiserver/internal/celguard"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// programs caches compiled CEL for every cluster in the process. Compiling takes milliseconds, and the result
// depends only on the source.
var programs = lru.New[programKey, any](2048)

type programKey struct {
	program reflect.Type
	source  any // the source's address, or its JSON
}

// compileCached returns compile(source), from the cache if possible. The source is part of a stored object
// and never changes, so a lookup by address avoids encoding it as JSON on each write.
func compileCached[S, P any](source *S, compile func(*S) P) P {
	byAddress := programKey{reflect.TypeFor[P](), source}
	if program, ok := programs.Get(byAddress); ok {
		return program.(P)
	}
	text, err := json.Marshal(source)
	if err != nil {
		return compile(source)
	}
	byContent := programKey{byAddress.program, string(text)}
	program, ok := programs.Get(byContent)
	if !ok {
		program = compile(source)
		programs.Put(byContent, program, 1)
	}
	programs.Put(byAddress, program, 1)
	return program.(P)
}

// celScope compiles the expressions of one policy or webhook, which share their variables.
type celScope struct {
	compiler *cel.CompositedCompiler
	declared cel.OptionalVariableDeclarations
	errs     []error // of the variables
}

func newCELScope(hasParams bool, variables []registration.Variable) celScope {
	compiler, err := cel.NewCompositedCompiler(celguard.Environment())
	if err != nil {
		panic(err) // no user input is involved, so this is a programming error
	}
	s := celScope{compiler: compiler, declared: cel.OptionalVariableDeclarations{HasParams: hasParams, HasAuthorizer: true}}
	for _, variable := range variables {
		result := compiler.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, s.declared, environment.StoredExpressions)
		if result.Error != nil {
			s.errs = append(s.errs, result.Error)
		}
	}
	return s
}

func (s celScope) conditions(expressions ...cel.ExpressionAccessor) cel.ConditionEvaluator {
	return s.compiler.CompileCondition(expressions, s.declared, environment.StoredExpressions)
}

// matcher compiles match conditions. It returns nil if there are none.
func (s celScope) matcher(conditions []registration.MatchCondition, onFailure *registration.FailurePolicyType) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	var expressions []cel.ExpressionAccessor
	for _, condition := range conditions {
		expressions = append(expressions, &matchconditions.MatchCondition{Name: condition.Name, Expression: condition.Expression})
	}
	return matchconditions.NewMatcher(s.conditions(expressions...), onFailure, "", "", "") // the empty strings are metric labels
}

func (s celScope) mutation(expression cel.ExpressionAccessor) cel.MutatingEvaluator {
	s.declared.HasPatchTypes = true
	return s.compiler.CompileMutatingEvaluator(expression, s.declared, environment.StoredExpressions)
}

func compileValidating(spec *registration.ValidatingAdmissionPolicySpec) validating.Validator {
	validator, _ := CompileValidating(spec) // the validator reports the same errors when it runs
	return validator
}

// CompileValidating compiles the expressions of a ValidatingAdmissionPolicy. It also returns the errors of the
// variables and validations that do not compile.
func CompileValidating(spec *registration.ValidatingAdmissionPolicySpec) (validating.Validator, []error) {
	s := newCELScope(spec.ParamKind != nil, spec.Variables)
	var checks, annotations []cel.ExpressionAccessor
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		checks = append(checks, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	// There is no audit log, but an audit annotation that fails to evaluate can deny the request.
	for _, annotation := range spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: annotation.Key, ValueExpression: annotation.ValueExpression})
	}
	messageScope := s
	messageScope.declared.HasAuthorizer = false
	validations := s.conditions(checks...)
	validator := validating.NewValidator(validations, s.matcher(spec.MatchConditions, spec.FailurePolicy),
		s.conditions(annotations...), messageScope.conditions(messages...), spec.FailurePolicy, nil)
	return validator, append(s.errs, validations.CompilationErrors()...)
}

func compileMutating(spec *registration.MutatingAdmissionPolicySpec) mutating.PolicyEvaluator {
	s := newCELScope(spec.ParamKind != nil, spec.Variables)
	program := mutating.PolicyEvaluator{Matcher: s.matcher(spec.MatchConditions, spec.FailurePolicy), CompositedCompiler: s.compiler}
	for _, m := range spec.Mutations {
		switch {
		case m.JSONPatch != nil:
			program.Mutators = append(program.Mutators, patch.NewJSONPatcher(s.mutation(&patch.JSONPatchCondition{Expression: m.JSONPatch.Expression})))
		case m.ApplyConfiguration != nil:
			expression := &patch.ApplyConfigurationCondition{Expression: m.ApplyConfiguration.Expression}
			program.Mutators = append(program.Mutators, patch.NewApplyConfigurationPatcher(s.mutation(expression)))
		}
	}
	return program
}
