package celguard

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/mutation/dynamic"
)

// CEL counts the cost of a call only when it has returned, and a comparison costs only the length of its operands. But
// [x].map(a, [a, a]).map(a, [a, a])... doubles a value at each step, and to compare 60 such steps takes centuries.
//
// So operands first pass through one of these functions. Each returns its argument, and has the cost of traversing it.
// No expression can spell their names.
const (
	// Traversed is for an operand that is traversed once.
	Traversed = "@traversed"
	// paired is for a list whose items are compared in pairs.
	paired = "@paired"
)

// The work that counts as one unit of CEL's cost. It is more than Kubernetes allows for a unit elsewhere, so that an
// ordinary expression is not brought near the limit.
const (
	valuesPerUnit = 8
	pairsPerUnit  = 64
	bytesPerValue = 64
)

// traversingFunctions gives, for each member function that traverses its target or its arguments, the functions that those
// pass through. A function such as sets.contains has no target.
var traversingFunctions = map[string]struct{ target, arguments string }{
	"distinct": {target: paired}, "contains": {arguments: paired}, "equivalent": {arguments: paired}, "intersects": {arguments: paired},
	"indexOf": {target: Traversed}, "lastIndexOf": {target: Traversed}, "includes": {target: Traversed},
	"isSorted": {target: Traversed}, "min": {target: Traversed}, "max": {target: Traversed}, "sum": {target: Traversed},
	"flatten": {target: Traversed}, "reverse": {target: Traversed}, "slice": {target: Traversed}, "sort": {target: Traversed},
	"format": {arguments: Traversed}, "marshal": {arguments: Traversed},
}

func measureOperands() []cel.EnvOption {
	var macros []cel.Macro
	for _, operator := range []string{operators.Equals, operators.NotEquals, operators.In} {
		macros = append(macros, cel.GlobalMacro(operator, 2, func(factory cel.MacroExprFactory, _ ast.Expr, operands []ast.Expr) (ast.Expr, *cel.Error) {
			if isConstant(operands[1]) || isConstant(operands[0]) && operator != operators.In {
				return nil, nil // the work is at most the size of the constant
			}
			return factory.NewCall(operator, through(factory, Traversed, operands...)...), nil
		}))
	}
	for name, measured := range traversingFunctions {
		macros = append(macros, cel.ReceiverVarArgMacro(name, func(factory cel.MacroExprFactory, target ast.Expr, arguments []ast.Expr) (ast.Expr, *cel.Error) {
			return factory.NewMemberCall(name, through(factory, measured.target, target)[0], through(factory, measured.arguments, arguments...)...), nil
		}))
	}
	identity := func(value ref.Val) ref.Val { return value }
	return []cel.EnvOption{cel.Macros(macros...), passThrough(Traversed, identity), passThrough(paired, identity)}
}

// through passes each operand that is not a constant through a function, if one is named.
func through(factory cel.MacroExprFactory, function string, operands ...ast.Expr) []ast.Expr {
	operands = slices.Clone(operands)
	for i, operand := range operands {
		if function != "" && !isConstant(operand) {
			operands[i] = factory.NewCall(function, operand)
		}
	}
	return operands
}

func isConstant(e ast.Expr) bool {
	return e.Kind() == ast.LiteralKind ||
		e.Kind() == ast.ListKind && !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return item.Kind() != ast.LiteralKind })
}

func costs() cel.ProgramOption {
	cost := func(function string, of func(ref.Val) int) interpreter.CostTrackerOption {
		return interpreter.OverloadCostTracker(function, func(arguments []ref.Val, _ ref.Val) *uint64 { return new(uint64(of(arguments[0]))) })
	}
	return cel.CostTrackerOptions(
		cost(sorted, func(value ref.Val) int {
			if _, isMap := value.(traits.Mapper); isMap {
				return lengthOf(value) / valuesPerUnit
			}
			return 0
		}),
		cost(Traversed, func(value ref.Val) int { return sizeOf(value) / valuesPerUnit }),
		cost(paired, func(value ref.Val) int {
			size := sizeOf(value)
			return max(size/valuesPerUnit, size*min(size, lengthOf(value))/pairsPerUnit)
		}),
	)
}

func lengthOf(collection ref.Val) int {
	if sized, ok := collection.(traits.Sizer); ok {
		length, _ := sized.Size().(types.Int)
		return int(length)
	}
	return 0
}

// sizeOf counts the values inside a list or a map. A part that it has twice is counted twice. Counting stops once the
// cost is over the limit of an expression.
func sizeOf(value ref.Val) (size int) {
	const limit = (celconfig.PerCallLimit + 1) * valuesPerUnit
	var count func(ref.Val)
	count = func(value ref.Val) {
		size++
		switch value := value.(type) {
		case types.String:
			size += len(value) / bytesPerValue
		case types.Bytes:
			size += len(value) / bytesPerValue
		case *types.Optional:
			if value.HasValue() {
				count(value.GetValue())
			}
		case *dynamic.ObjectVal:
			count(types.DefaultTypeAdapter.NativeToValue(value.Value()))
		case traits.Iterable:
			if lengthOf(value.(ref.Val)) > limit {
				size += limit
			}
			for it := value.Iterator(); size < limit && it.HasNext() == types.True; {
				item := it.Next()
				if count(item); value.(ref.Val).Type() == types.MapType {
					count(value.(traits.Indexer).Get(item))
				}
			}
		}
	}
	if value.Type() != types.StringType { // Kubernetes counts the length of a string itself
		count(value)
	}
	return min(size, limit)
}
