package celexpr

import (
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/gitopsim/gitopsim/apiserver/internal/celguard"
)

// nowVariable stands for time.now(). No expression can spell its name.
const nowVariable = "@now"

// unavailable has the variables that stand for calls that cannot be simulated, each with its reason.
var unavailable = map[string]string{
	"@http":          "it calls a service over HTTP",
	"@registry":      "it reads an image's metadata from a registry",
	"@globalContext": "it reads a GlobalContextEntry",
	"@random":        "it calls random, which is not modelled in CEL",
	"@gzip":          "it calls the gzip library, which is not modelled",
}

// rewrite changes a parsed expression in Kyverno's dialect. It replaces the calls that reach the clock or the outside with
// variables, and has the values in a mutation counted, which are copied in full when it is applied.
func rewrite(parsed *ast.AST) {
	factory, nextID := ast.NewExprFactory(), ast.MaxID(parsed)
	ast.PostOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.StructKind:
			for _, field := range e.AsStruct().Fields() {
				nextID++
				value, moved := field.AsStructField().Value(), factory.NewUnspecifiedExpr(nextID)
				moved.SetKindCase(value)
				value.SetKindCase(factory.NewCall(0, celguard.Traversed, moved))
			}
		case ast.CallKind:
			if name := replacementOf(e.AsCall()); name != "" {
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
