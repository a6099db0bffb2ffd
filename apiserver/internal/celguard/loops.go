package celguard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// sorted is the function that is applied to what a loop visits. No expression can spell its name.
const sorted = "@sorted"

var loopMacros = []string{"all", "exists", "exists_one", "existsOne", "filter", "map", "transformList", "transformMap", "transformMapEntry"}

// sortLoops redefines the macros that loop, so that they do not follow Go's map order.
func sortLoops(env *cel.Env) []cel.EnvOption {
	options := []cel.EnvOption{passThrough(sorted, sortKeys)}
	for _, macro := range env.Macros() {
		if slices.Contains(loopMacros, macro.Function()) {
			expand := func(factory cel.MacroExprFactory, target ast.Expr, arguments []ast.Expr) (ast.Expr, *cel.Error) {
				return macro.Expander()(factory, factory.NewCall(sorted, target), arguments)
			}
			options = append(options, cel.Macros(cel.ReceiverMacro(macro.Function(), macro.ArgCount(), expand)))
		}
	}
	return options
}

// passThrough declares a function whose result has the type of its argument.
func passThrough(name string, body func(ref.Val) ref.Val) cel.EnvOption {
	item := cel.TypeParamType("T")
	return cel.Function(name, cel.Overload(name, []*cel.Type{item}, item, cel.UnaryBinding(body)))
}

// sortedMap is a map that is iterated in the order of its keys.
type sortedMap struct{ traits.Mapper }

func sortKeys(collection ref.Val) ref.Val {
	if mapper, ok := collection.(traits.Mapper); ok {
		return sortedMap{mapper}
	}
	return collection
}

func (m sortedMap) Iterator() traits.Iterator {
	var keys []ref.Val
	for it := m.Mapper.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int { return cmp.Compare(keyText(a), keyText(b)) })
	return types.NewRefValList(types.DefaultTypeAdapter, keys).Iterator()
}

func keyText(key ref.Val) string {
	if text, ok := key.(types.String); ok {
		return string(text)
	}
	return fmt.Sprintf("%v %[1]T", key.Value())
}
