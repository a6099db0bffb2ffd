package reuse

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
	registration "k8s.io/api/admissionregistration/v1"
)

// CEL lists what the expressions of one policy can read. It is safe for concurrent use.
//
// It knows only CEL's standard macros. Any other looks like a call, and so reads all of its target and arguments.
type CEL struct {
	variables []registration.Variable
	parsed    sync.Map // from an expression's text to its ast.Expr, which is nil if the text does not parse
}

// NewCEL takes a policy's variables. It parses an expression only when that is needed.
func NewCEL(variables []registration.Variable) *CEL { return &CEL{variables: variables} }

var celParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.Macros(parser.AllMacros...),
		parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true), parser.EnableHiddenAccumulatorName(true))
})

func (c *CEL) parse(text string) ast.Expr {
	cached, ok := c.parsed.Load(text)
	if !ok {
		if p, err := celParser(); err == nil {
			if parsed, errs := p.Parse(common.NewTextSource(text)); len(errs.GetErrors()) == 0 {
				cached = parsed.Expr()
			}
		}
		c.parsed.Store(text, cached)
	}
	expression, _ := cached.(ast.Expr)
	return expression
}

// List lists all that the expressions, and the variables that they use, can read of a request. The caller must deal with
// any name that CEL resolves to something other than the request or the policy, except for authorizer.
func (c *CEL) List(reads *Reads, expressions ...string) {
	if !reads.IsListing() {
		return
	}
	l := celLister{CEL: c, reads: reads, listedVariables: map[string]Source{}}
	for _, text := range expressions {
		l.text(text).ReadAll()
	}
}

type celLister struct {
	*CEL
	reads           *Reads
	listedVariables map[string]Source
	locals          []celLocal // of the enclosing loops
}

type celLocal struct {
	name   string
	source Source
}

func (l celLister) text(text string) Source {
	expression := l.parse(text)
	if expression == nil {
		l.reads.MarkNotReusable()
		return nil
	}
	l.locals = nil
	return l.expression(expression)
}

// expression lists the reads that an expression needs, and returns the source of its value.
func (l celLister) expression(e ast.Expr) Source {
	switch e.Kind() {
	case ast.LiteralKind:
	case ast.IdentKind:
		return l.identifier(e.AsIdent())
	case ast.SelectKind:
		if field := l.field(e.AsSelect().Operand(), e.AsSelect().FieldName()); !e.AsSelect().IsTestOnly() {
			return field
		}
	case ast.CallKind:
		return l.call(e.AsCall())
	case ast.ListKind:
		var items []Source
		for _, item := range e.AsList().Elements() {
			items = append(items, l.expression(item))
		}
		return l.reads.ListOf(Either(items...))
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			l.readAll(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.ComprehensionKind:
		return l.loop(e.AsComprehension())
	default:
		l.reads.MarkNotReusable()
	}
	return nil
}

func (l celLister) readAll(expressions ...ast.Expr) {
	for _, e := range expressions {
		l.expression(e).ReadAll()
	}
}

func (l celLister) local(name string) (Source, bool) {
	for _, local := range slices.Backward(l.locals) {
		if local.name == name {
			return local.source, true
		}
	}
	return nil, false
}

func (l celLister) identifier(name string) Source {
	if source, ok := l.local(name); ok {
		return source
	}
	switch {
	case name == "request":
		return l.reads.Request()
	case name == "object", name == "oldObject", name == "namespaceObject":
		return l.reads.Request().Field(name)
	case name == "authorizer", name == "variables", strings.HasPrefix(name, "."):
		l.reads.MarkNotReusable()
	}
	return nil
}

func (l celLister) field(operand ast.Expr, name string) Source {
	if _, isHidden := l.local("variables"); isHidden || operand.AsIdent() != "variables" {
		return l.expression(operand).Field(name)
	}
	if _, isListed := l.listedVariables[name]; !isListed {
		l.listedVariables[name] = nil // it may refer to itself
		var sources []Source
		for _, variable := range l.variables {
			if variable.Name == name {
				sources = append(sources, l.text(variable.Expression))
			}
		}
		if len(sources) > 1 {
			l.reads.MarkNotReusable()
		}
		l.listedVariables[name] = Either(sources...)
	}
	return l.listedVariables[name]
}

// call treats an optional value as the value that it holds.
func (l celLister) call(call ast.CallExpr) Source {
	arguments := call.Args()
	if call.IsMemberFunction() {
		arguments = append([]ast.Expr{call.Target()}, arguments...)
	}
	isNull := func(e ast.Expr) bool { return e.AsLiteral() == types.NullValue }
	switch name, count := call.FunctionName(), len(arguments); {
	case name == operators.Index, name == operators.OptIndex, name == operators.OptSelect:
		if key, ok := arguments[1].AsLiteral().(types.String); ok {
			return l.field(arguments[0], string(key))
		}
		l.readAll(arguments[1])
		return l.expression(arguments[0]).Items()
	case name == operators.Conditional:
		l.readAll(arguments[0])
		return Either(l.expression(arguments[1]), l.expression(arguments[2]))
	case name == operators.Add, count == 2 && (name == "orValue" || name == "or"):
		either := Either(l.expression(arguments[0]), l.expression(arguments[1]))
		if name == operators.Add { // the items of the sum are those of either list
			either.ReadLength()
		}
		return either
	case count == 1 && (name == "dyn" || name == "value"):
		return l.expression(arguments[0])
	case count == 1 && (name == "size" || name == "hasValue"), (name == operators.Equals || name == operators.NotEquals) && isNull(arguments[1]):
		l.expression(arguments[0]).ReadLength() // it is also the cost of a comparison
	default:
		l.readAll(arguments...)
	}
	return nil
}

// loop relies on the standard macros, whose step only combines the result so far with one more value.
func (l celLister) loop(loop ast.ComprehensionExpr) Source {
	items := l.expression(loop.IterRange()).Items()
	l.locals = append(slices.Clip(l.locals), celLocal{loop.AccuVar(), nil}, celLocal{loop.IterVar(), items})
	return l.expression(loop.LoopStep())
}
