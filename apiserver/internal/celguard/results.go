package celguard

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// maxResult bounds the text that one call may add, in bytes.
const maxResult = 16 << 20

// limitResults redefines the functions whose result can be far larger than their arguments. CEL counts the cost of a call
// only when it has returned, which is too late for the memory.
func limitResults(env *cel.Env) []cel.EnvOption {
	text := func(value ref.Val) string { return string(value.(types.String)) }
	return []cel.EnvOption{
		limitResult(env, "replace", func(arguments []ref.Val) int {
			return strings.Count(text(arguments[0]), text(arguments[1])) * len(text(arguments[2]))
		}),
		limitResult(env, "join", func(arguments []ref.Val) (size int) {
			separator := ""
			if len(arguments) > 1 {
				separator = text(arguments[1])
			}
			for it := arguments[0].(traits.Lister).Iterator(); size <= maxResult && it.HasNext() == types.True; {
				item, _ := it.Next().(types.String)
				size += 1 + len(item) + len(separator)
			}
			return size
		}),
	}
}

// limitResult makes a member function end the evaluation, as CEL's own cost limit does, if its result would be too large.
func limitResult(env *cel.Env, name string, size func(arguments []ref.Val) int) cel.EnvOption {
	declaration := env.Functions()[name]
	originals := map[string]*functions.Overload{}
	bindings, err := declaration.Bindings()
	if err != nil {
		return func(*cel.Env) (*cel.Env, error) { return nil, err }
	}
	for _, binding := range bindings {
		originals[binding.Operator] = binding
	}
	var overloads []cel.FunctionOpt
	for _, overload := range declaration.OverloadDecls() {
		original := originals[overload.ID()]
		overloads = append(overloads, cel.MemberOverload(overload.ID(), overload.ArgTypes(), overload.ResultType(), cel.FunctionBinding(func(arguments ...ref.Val) ref.Val {
			switch {
			case size(arguments) > maxResult:
				panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: "the result of " + name + " is too large"})
			case original.Function != nil:
				return original.Function(arguments...)
			case len(arguments) == 1:
				return original.Unary(arguments[0])
			}
			return original.Binary(arguments[0], arguments[1])
		})))
	}
	return cel.Function(name, overloads...)
}
