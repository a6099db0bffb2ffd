package rego

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
)

// The limits on a template's code. Parts of OPA's compiler take time that grows with the square of these measures, or
// faster. The limits are checked before those parts run.
const (
	maxCodeBytes = 256 << 10
	maxNesting   = 24
	maxRules     = 1000
	// maxExpressions limits the expressions and calls in one rule.
	maxExpressions = 400
	// maxTypeSize limits the types that OPA infers for all variables together.
	maxTypeSize = 1_000_000
)

var (
	errLongCode     = NotEvaluatedError(fmt.Sprintf("its Rego is longer than %d KiB", maxCodeBytes>>10))
	errDeepCode     = NotEvaluatedError(fmt.Sprintf("its Rego has brackets nested more than %d deep", maxNesting))
	errTooManyRules = NotEvaluatedError(fmt.Sprintf("its Rego has more than %d rules", maxRules))
	errLongRule     = NotEvaluatedError(fmt.Sprintf("its Rego has a rule with more than %d expressions and calls", maxExpressions))
	errHugeTypes    = NotEvaluatedError(fmt.Sprintf("its Rego builds collections whose types have more than %d parts", maxTypeSize))
)

// checkText checks the code of all modules before it is parsed.
func checkText(modules []string) error {
	length := 0
	for _, code := range modules {
		if length += len(code); length > maxCodeBytes {
			return errLongCode
		}
		if nestingOf(code) > maxNesting {
			return errDeepCode
		}
	}
	return nil
}

// nestingOf returns the depth of the brackets that are not in a comment or a string. In a template string, such as
// $"{x}", they all count.
func nestingOf(code string) (deepest int) {
	var depth int
	var until byte // what ends the comment or the string that is being skipped
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case until == '"' && c == '\\':
			i++
		case until != 0:
			if c == until {
				until = 0
			}
		case c == '$':
			return max(deepest, plainNestingOf(code[i:], depth))
		case c == '#':
			until = '\n'
		case c == '"' || c == '`':
			until = c
		default:
			depth = depthAfter(c, depth)
			deepest = max(deepest, depth)
		}
	}
	return deepest
}

func plainNestingOf(code string, depth int) (deepest int) {
	for i := range len(code) {
		depth = depthAfter(code[i], depth)
		deepest = max(deepest, depth)
	}
	return deepest
}

func depthAfter(c byte, depth int) int {
	switch c {
	case '(', '[', '{':
		return depth + 1
	case ')', ']', '}':
		return max(depth-1, 0)
	}
	return depth
}

// checkSyntaxTrees checks the modules before they are compiled.
func checkSyntaxTrees(modules map[string]*ast.Module) error {
	rules, longest := 0, 0
	for _, module := range modules {
		for _, rule := range module.Rules {
			expressions, deepest := 0, 0
			ast.NewGenericVisitor(func(node any) bool {
				switch node := node.(type) {
				case *ast.Rule: // each else is one too
					rules++
				case *ast.Expr, ast.Call, *ast.With, *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension:
					expressions++
				case ast.Ref:
					deepest = max(deepest, len(node))
				}
				return expressions > maxExpressions
			}).Walk(rule)
			longest = max(longest, expressions, deepest)
		}
	}
	switch {
	case rules > maxRules:
		return errTooManyRules
	case longest > maxExpressions:
		return errLongRule
	}
	return nil
}

// compileWithinLimits compiles the modules, unless their types would be too large to check.
func compileWithinLimits(compiler *ast.Compiler, modules map[string]*ast.Module) (err error) {
	compiler.WithStageAfterID(ast.StageCheckRecursion, ast.CompilerStageDefinition{Name: "CheckTypeSize", Stage: func(*ast.Compiler) *ast.Error {
		sizes := &typeSizes{compiler: compiler, ofRule: map[*ast.Rule]int{}}
		for _, module := range compiler.Modules {
			for _, rule := range module.Rules {
				sizes.rule(rule)
			}
		}
		if sizes.total <= maxTypeSize {
			return nil
		}
		err = errHugeTypes
		return ast.NewError(ast.CompileErr, nil, "%v", err)
	}})
	if compiler.Compile(modules); err == nil && compiler.Failed() {
		return compiler.Errors
	}
	return err
}

// typeSizes finds an upper bound for the size of each type that OPA will infer. The type of a1 := [a0, a0] holds that of
// a0 twice, so 60 such lines have a type that OPA would never finish reading.
type typeSizes struct {
	compiler *ast.Compiler
	ofRule   map[*ast.Rule]int
	total    int
}

func (t *typeSizes) rule(rule *ast.Rule) int {
	if size, ok := t.ofRule[rule]; ok || rule == nil {
		return size
	}
	t.ofRule[rule] = 0 // it may be recursive, which is an error of its own
	variables := map[ast.Var]int{}
	t.node(rule.Body, variables)
	t.ofRule[rule] = min(t.node(rule.Head, variables)+t.rule(rule.Else), maxTypeSize+1)
	t.total += t.ofRule[rule]
	return t.ofRule[rule]
}

// node returns the size of a piece of syntax, in which each variable and rule counts as its type. It notes the sizes of
// the variables that the piece binds.
func (t *typeSizes) node(root any, variables map[ast.Var]int) (size int) {
	var free []ast.Var
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.Expr:
			if node != root {
				t.node(node, variables)
				return true
			}
		case *ast.ArrayComprehension:
			t.node(node.Body, variables)
			size += t.node(node.Term, variables)
			return true
		case *ast.SetComprehension:
			t.node(node.Body, variables)
			size += t.node(node.Term, variables)
			return true
		case *ast.ObjectComprehension:
			t.node(node.Body, variables)
			size += t.node(node.Key, variables) + t.node(node.Value, variables)
			return true
		case ast.Ref:
			if node.HasPrefix(ast.DefaultRootRef) {
				for _, rule := range t.compiler.GetRulesDynamicWithOpts(node, ast.RulesOptions{IncludeHiddenModules: true}) {
					size += t.rule(rule)
				}
			}
			if builtin := ast.BuiltinMap[node.String()]; builtin != nil {
				return true
			}
		case ast.Var:
			if size += variables[node]; variables[node] == 0 && node != "input" && node != "data" {
				free = append(free, node)
			}
		case *ast.Term:
			size++
		}
		return t.total > maxTypeSize
	}).Walk(root)
	size = min(size, maxTypeSize+1)
	if expr, ok := root.(*ast.Expr); ok {
		t.bind(expr, free, size, variables)
	}
	return size
}

func (t *typeSizes) bind(expr *ast.Expr, free []ast.Var, size int, variables map[ast.Var]int) {
	t.total += size
	if expr.IsCall() && !expr.IsEquality() {
		size = 1 + t.node(expr.Operator(), variables) // the type of a result does not depend on the arguments
	}
	for _, variable := range free {
		variables[variable] = size
	}
}
