package celexpr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// The names that rewrite adds. No expression can spell them.
const (
	sortedFunction = "@sorted"
	nowVariable    = "@now"
)

// unavailable has the variables that stand for calls that cannot be simulated, each with its reason.
var unavailable = map[string]string{
	"@http":          "it calls a service over HTTP",
	"@registry":      "it reads an image's metadata from a registry",
	"@globalContext": "it reads a GlobalContextEntry",
	"@random":        "it calls random, which is not modelled in CEL",
	"@gzip":          "it calls the gzip library, which is not modelled",
}

// rewrite changes a parsed expression so that its loops visit a map's keys in order. In Kyverno's dialect, it also
// replaces the calls that reach the clock or the outside with variables.
func rewrite(parsed *ast.AST, dialect Dialect) {
	factory, nextID := ast.NewExprFactory(), ast.MaxID(parsed)
	ast.PostOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.ComprehensionKind:
			collection := e.AsComprehension().IterRange()
			nextID++
			moved := factory.NewUnspecifiedExpr(nextID)
			moved.SetKindCase(collection)
			collection.SetKindCase(factory.NewCall(0, sortedFunction, moved))
		case ast.CallKind:
			if name := replacementOf(e.AsCall()); name != "" && dialect == Kyverno {
				e.SetKindCase(factory.NewIdent(0, name))
			}
		}
	}))
}

// replacementOf returns the variable that stands for a call, or "".
func replacementOf(call ast.CallExpr) string {
	function, target := strings.ToLower(call.FunctionName()), ""
	if call.IsMemberFunction() {
		target = call.Target().AsIdent()
	}
	switch {
	case target == "time" && function == "now":
		return nowVariable
	case function == "getmetadata":
		return "@registry"
	case target == "globalContext":
		return "@globalContext"
	case function == "random":
		return "@random"
	case target == "gzip" && strings.HasSuffix(function, "compress"):
		return "@gzip"
	case call.IsMemberFunction() && target != "resource" && (function == "get" || function == "post" || function == "client"):
		return "@http"
	}
	return ""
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
	return fmt.Sprint(key.Value())
}
