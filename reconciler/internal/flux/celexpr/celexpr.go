// Package celexpr compiles and evaluates the CEL expressions of Flux's objects, with the libraries that Flux offers
// them and with Flux's error messages.
package celexpr

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/gitopsim/gitopsim/internal/lru"
)

// Condition is an expression that is true or false.
type Condition struct {
	text    string
	program cel.Program
}

// Parse returns a condition over the fields of one object, such as "status.ready". Types are not checked until it is
// evaluated.
func Parse(text string) (*Condition, error) { return compile(source{text: text}) }

// CompileReadyExpr returns a condition over the objects "self" and "dep". Its types are checked.
func CompileReadyExpr(text string) (*Condition, error) {
	return compile(source{text: text, typed: true})
}

// Holds evaluates the condition. The work that this may take is limited as for an admission policy.
func (c *Condition) Holds(variables map[string]any) (bool, error) {
	value, _, err := c.program.Eval(variables)
	if err != nil {
		return false, fmt.Errorf("failed to evaluate the CEL expression '%s': %w", c.text, err)
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("failed to evaluate CEL expression as boolean: '%s'", c.text)
	}
	return holds, nil
}

type source struct {
	text  string
	typed bool
}

var compiled = lru.New[source, *Condition](1024)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.ObjectType("google.protobuf.Struct")
	return cel.NewEnv(
		ext.Encoders(), ext.Sets(), ext.Strings(), cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), cel.HomogeneousAggregateLiterals(),
		cel.Variable("self", object), cel.Variable("dep", object),
	)
})

func compile(s source) (*Condition, error) {
	return compiled.Fill(s, func() (*Condition, int, error) {
		program, err := s.program()
		return &Condition{s.text, program}, 1, err
	})
}

func (s source) program() (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(s.text)
	if issues.Err() == nil && s.typed {
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return nil, fmt.Errorf("failed to parse the CEL expression '%s': %s", s.text, issues)
	}
	if s.typed && !tree.OutputType().IsExactType(cel.BoolType) {
		return nil, fmt.Errorf("CEL expression output type mismatch: expected bool, got %s", tree.OutputType())
	}
	program, err := env.Program(tree, cel.EvalOptions(cel.OptOptimize), cel.CostLimit(celconfig.PerCallLimit))
	if err != nil {
		return nil, fmt.Errorf("failed to create CEL program: %w", err)
	}
	return program, nil
}
