package celexpr

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

var variablesType = types.NewObjectType("kyverno.variables")

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	Source string

	program cel.Program
	output  *cel.Type
	err     error // why it does not compile
}

// Compiler compiles the expressions of one policy or rule, which share their variables.
type Compiler struct {
	// Errors lists the expressions that do not compile. Each of them also fails when it is evaluated.
	Errors field.ErrorList

	dialect   Dialect
	env       *cel.Env
	variables map[string]*Program
	reads     *reuse.CEL
}

// NewCompiler compiles a policy's variables. The namespace is that of a namespaced policy, which can read no other.
func NewCompiler(dialect Dialect, namespace string, variables []registration.Variable) *Compiler {
	c := &Compiler{dialect: dialect, env: environmentOf(dialect, namespace), variables: map[string]*Program{}, reads: reuse.NewCEL(variables)}
	if len(variables) > 0 {
		c.env = must(c.env.Extend(cel.CustomTypeProvider(variableTypes{c.env.CELTypeProvider(), c.variables})))
	}
	for i, variable := range variables {
		if _, isDuplicate := c.variables[variable.Name]; !isDuplicate { // a second one could refer to itself
			c.variables[variable.Name] = c.Compile(field.NewPath("spec", "variables").Index(i).Child("expression"), variable.Expression, nil)
		}
	}
	return c
}

// Compile compiles the expression at a path of the policy. The type of its result must be want, unless that is nil.
func (c *Compiler) Compile(path *field.Path, source string, want *cel.Type) *Program {
	p := &Program{Source: source, output: cel.DynType}
	if p.err = c.compile(p, want); p.err != nil {
		c.Errors = append(c.Errors, field.Invalid(path, source, p.err.Error()))
	}
	return p
}

func (c *Compiler) compile(p *Program, want *cel.Type) (err error) {
	parsed, issues := c.env.Parse(p.Source)
	if issues.Err() != nil {
		return issues.Err()
	}
	if c.dialect == Kyverno {
		rewrite(parsed.NativeRep())
	}
	checked, issues := c.env.Check(parsed)
	if issues.Err() != nil {
		return issues.Err()
	}
	if p.output = checked.OutputType(); want != nil && !p.output.IsAssignableType(want) {
		return fmt.Errorf("output is expected to be of type %s", want.TypeName())
	}
	p.program, err = c.env.Program(checked)
	return err
}

// Conditions compiles match conditions.
func (c *Compiler) Conditions(conditions []registration.MatchCondition) []*Program {
	var programs []*Program
	for i, condition := range conditions {
		programs = append(programs, c.Compile(field.NewPath("spec", "matchConditions").Index(i).Child("expression"), condition.Expression, cel.BoolType))
	}
	return programs
}

// Validation is a compiled validation.
type Validation struct {
	Expression *Program
	Message    string
	// MessageExpression is nil if there is none.
	MessageExpression *Program
}

// Validations compiles validations.
func (c *Compiler) Validations(validations []registration.Validation) []Validation {
	var compiled []Validation
	for i, validation := range validations {
		path := field.NewPath("spec", "validations").Index(i)
		v := Validation{Expression: c.Compile(path.Child("expression"), validation.Expression, cel.BoolType), Message: validation.Message}
		if validation.MessageExpression != "" {
			v.MessageExpression = c.Compile(path.Child("messageExpression"), validation.MessageExpression, cel.StringType)
		}
		compiled = append(compiled, v)
	}
	return compiled
}

// variableTypes gives the type checker the variables that are compiled so far.
type variableTypes struct {
	types.Provider
	variables map[string]*Program
}

func (v variableTypes) FindStructType(name string) (*types.Type, bool) {
	if name == variablesType.TypeName() {
		return types.NewTypeTypeWithParam(variablesType), true
	}
	return v.Provider.FindStructType(name)
}

func (v variableTypes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if name != variablesType.TypeName() {
		return v.Provider.FindStructFieldType(name, field)
	}
	if variable, ok := v.variables[field]; ok {
		return &types.FieldType{Type: variable.output}, true
	}
	return nil, false
}
