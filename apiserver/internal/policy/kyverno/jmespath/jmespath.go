// Package jmespath evaluates JMESPath with Kyverno's added functions. Results do not depend on map order or on the
// wall clock, and the work is counted.
package jmespath

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	library "github.com/kyverno/go-jmespath"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// maxLength bounds an expression, and so the depth to which the parser recurses.
const maxLength = 64 << 10

// Runtime is what an evaluation may use besides its data.
type Runtime struct {
	Budget *budget.Budget
	Reads  *reuse.Reads
	// Now returns the virtual time.
	Now func() time.Time
	// Rand returns a seeded random number.
	Rand func() uint64
}

// Expression is a compiled expression. It is safe for concurrent use.
type Expression struct {
	tree library.ASTNode
	// Roots lists the keys of the top-level object that the expression reads.
	Roots []string
}

var expressions = lru.New[string, *Expression](4 << 20)

// Compile parses an expression, or returns it from a cache.
func Compile(text string) (*Expression, error) {
	return expressions.Fill(text, func() (*Expression, int, error) {
		if len(text) > maxLength {
			return nil, 0, fmt.Errorf("the expression is longer than %d bytes", maxLength)
		}
		tree, err := library.NewParser().Parse(text)
		if err != nil {
			return nil, 0, err
		}
		return &Expression{Roots: rootsOf(tree), tree: instrument(tree)}, 64 + 8*len(text), nil
	})
}

// Search evaluates the expression. The numbers in data must be float64: see [WithFloats].
func (e *Expression) Search(data any, runtime Runtime) (any, error) {
	ev := evaluators.Get().(*evaluator)
	defer func() {
		ev.Runtime = Runtime{}
		evaluators.Put(ev)
	}()
	ev.Runtime = runtime
	return library.NewInterpreter().Execute(e.tree, data, library.WithFunctionCaller(ev.functions))
}

// IsUnknownKey reports whether an evaluation failed because an object lacks a key.
func IsUnknownKey(err error) bool { return errors.As(err, &library.NotFoundError{}) }

// evaluator is a table of functions that are bound to the runtime of the current evaluation.
type evaluator struct {
	Runtime
	functions *library.FunctionCaller
}

var evaluators = sync.Pool{New: func() any {
	ev := &evaluator{functions: library.NewFunctionCaller()}
	for _, f := range slices.Concat(ev.textFunctions(), ev.dataFunctions(), ev.timeFunctions(), arithmeticFunctions()) {
		ev.functions.Register(f)
	}
	return ev
}}

// The functions that instrument adds. No expression can spell their names.
const (
	countFunction  = "#count"
	valuesFunction = "#values"
)

// instrument rewrites a tree so that every value that it makes is counted, and so that * follows the order of the keys.
func instrument(node library.ASTNode) library.ASTNode {
	for i, child := range node.Children {
		node.Children[i] = instrument(child)
	}
	switch node.NodeType {
	case library.ASTValueProjection:
		node.NodeType = library.ASTProjection
		node.Children[0] = call(valuesFunction, node.Children[0])
	case library.ASTFunctionExpression, library.ASTMultiSelectHash, library.ASTMultiSelectList, library.ASTFlatten:
		return call(countFunction, node)
	case library.ASTFilterProjection:
		node.Children[2] = call(countFunction, node.Children[2])
	}
	return node
}

func call(function string, argument library.ASTNode) library.ASTNode {
	return library.ASTNode{NodeType: library.ASTFunctionExpression, Value: function, Children: []library.ASTNode{argument}}
}

func rootsOf(node library.ASTNode) (roots []string) {
	switch node.NodeType {
	case library.ASTField:
		return []string{node.Value.(string)}
	case library.ASTExpRef:
		return nil
	case library.ASTSubexpression, library.ASTIndexExpression, library.ASTPipe,
		library.ASTProjection, library.ASTFilterProjection, library.ASTValueProjection:
		return rootsOf(node.Children[0]) // the other children read the first one's result
	}
	for _, child := range node.Children {
		roots = append(roots, rootsOf(child)...)
	}
	return roots
}

// WithFloats returns a JSON value whose numbers are all float64. It copies only the parts that have an int64.
func WithFloats(value any) any {
	converted, _ := withFloats(value)
	return converted
}

func withFloats(value any) (converted any, changed bool) {
	switch typed := value.(type) {
	case int64:
		return float64(typed), true
	case []any:
		for i, item := range typed {
			if item, differs := withFloats(item); differs {
				if !changed {
					value, changed = slices.Clone(typed), true
				}
				value.([]any)[i] = item
			}
		}
	case map[string]any:
		for key, item := range typed {
			if item, differs := withFloats(item); differs {
				if !changed {
					value, changed = maps.Clone(typed), true
				}
				value.(map[string]any)[key] = item
			}
		}
	}
	return value, changed
}
