package rego

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// maxListed bounds the expressions whose reads are listed for one run. Those of a function count once for each call.
const maxListed = 5000

// listReads lists all that the expressions which a run has reached can read of input.review. It works on compiled code,
// in which OPA has put the expressions in the order of evaluation, and has given each call an expression of its own.
//
// For example, after
//
//	container := input.review.object.spec.containers[_]
//	endswith(container.image, ":latest")
//	msg := input.review.name
//
// it lists the number of containers and their images. It lists the name only if the run got to the third line.
func (p *Program) listReads(reads *reuse.Reads, covered *coverage) {
	if reads.IsListing() {
		l := &lister{reads: reads, compiler: p.compiler, coverage: covered, listedRules: map[*ast.Rule]bool{}}
		l.input = reads.ObjectOf(map[string]reuse.Source{"review": reads.Request()})
		l.document(violationRule)
	}
}

type lister struct {
	*coverage
	reads       *reuse.Reads
	compiler    *ast.Compiler
	input       reuse.Source
	listedRules map[*ast.Rule]bool
	listed      int
}

// frame is one call of a rule or a function.
//
// A variable that is bound has an entry in variables. To take a variable for bound when it is not is safe, because what
// it is then unified with is read in full.
type frame struct {
	*lister
	variables map[ast.Var]reuse.Source
}

func (l *lister) newFrame() frame { return frame{l, map[ast.Var]reuse.Source{}} }

// document lists the reads of every rule that a reference to data could evaluate.
func (l *lister) document(ref ast.Ref) {
	rules := l.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})
	slices.SortFunc(rules, func(a, b *ast.Rule) int { return a.Location.Compare(b.Location) }) // so that like runs have like lists
	for _, rule := range rules {
		if !l.listedRules[rule] {
			l.listedRules[rule] = true
			l.rule(rule, nil)
		}
	}
}

// rule lists the reads of a rule or a function, whose result is then computed from what has been read.
func (l *lister) rule(rule *ast.Rule, arguments []reuse.Source) {
	for ; rule != nil; rule = rule.Else {
		f := l.newFrame()
		for i, argument := range arguments[:min(len(arguments), len(rule.Head.Args))] {
			f.bind(rule.Head.Args[i], argument)
		}
		// The caller may give the head's variables their values, before the body is evaluated.
		f.readAll(rule.Ref()[1:]...)
		f.readAll(rule.Head.Key, rule.Head.Value)
		f.body(rule.Body)
	}
}

// members is for a loop over a set that rules such as `containers[c] { c := ... }` define. It returns the source of the
// members, which the set reads only to sort them and to drop duplicates, and the budget to count them.
func (l *lister) members(set ast.Ref) (members reuse.Source, ok bool) {
	rules := l.compiler.GetRulesExact(set)
	isPlain := func(rule *ast.Rule) bool {
		_, isVariable := variableOf(rule.Head.Key)
		return isVariable && rule.Head.RuleKind() == ast.MultiValue && rule.Ref().Equal(set)
	}
	if len(rules) == 0 || len(l.compiler.GetRulesWithPrefix(set)) != len(rules) || slices.ContainsFunc(rules, func(rule *ast.Rule) bool { return !isPlain(rule) }) {
		return nil, false
	}
	var sources []reuse.Source
	for _, rule := range rules {
		if f := l.newFrame(); f.body(rule.Body) {
			sources = append(sources, f.term(rule.Head.Key))
		}
	}
	members = reuse.Either(sources...)
	members.ReadOrder()
	members.ReadSize()
	return members, true
}

// body lists the reads of the expressions of a rule that the run has reached, and reports whether that is all of them.
func (f frame) body(body ast.Body) bool {
	for _, expr := range body {
		if !f.reached[expr] {
			return false
		}
		f.expression(expr)
	}
	return true
}

// nestedBody lists the reads of all the expressions of a comprehension or an every.
func (f frame) nestedBody(body ast.Body) {
	for _, expr := range body {
		f.expression(expr)
	}
}

func (f frame) expression(expr *ast.Expr) {
	if f.listed++; f.listed > maxListed || len(expr.With) > 0 {
		f.reads.MarkNotReusable()
	}
	if !f.reads.IsListing() {
		return
	}
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		f.term(terms) // only false fails
	case []*ast.Term:
		f.call(expr.Operator(), terms[1:])
	case *ast.Every:
		items := f.term(terms.Domain).Items()
		f.readAll(terms.Key)
		f.bind(terms.Value, items)
		f.nestedBody(terms.Body)
	default:
		f.reads.MarkNotReusable()
	}
}

// call takes the arguments, which may be followed by a term that is unified with the result.
func (f frame) call(function ast.Ref, operands []*ast.Term) {
	if function.HasPrefix(ast.DefaultRootRef) {
		f.callRules(function, operands)
		return
	}
	var result reuse.Source
	switch name := function.String(); {
	case name == ast.Equality.Name:
		f.unify(operands[0], operands[1])
		return
	case name == ast.ObjectGet.Name:
		result, operands = reuse.Either(f.valueAt(f.term(operands[0]), &operands[1]), f.term(operands[2])), operands[3:]
	case name == ast.Count.Name:
		f.term(operands[0]).ReadLength()
		operands = operands[1:]
	case name == ast.TypeNameBuiltin.Name || strings.HasPrefix(name, "is_"):
		f.term(operands[0])
		operands = operands[1:]
	case nondeterministic()[name]:
		f.reads.MarkNotReusable()
	}
	for _, operand := range operands {
		f.bind(operand, result)
	}
}

func (f frame) callRules(function ast.Ref, operands []*ast.Term) {
	rules := f.compiler.GetRulesExact(function)
	if len(rules) == 0 {
		f.reads.MarkNotReusable()
		return
	}
	count := len(rules[0].Head.Args)
	var arguments []reuse.Source
	for _, operand := range operands[:count] {
		arguments = append(arguments, f.term(operand))
	}
	for _, rule := range rules {
		f.rule(rule, arguments)
	}
	f.readAll(operands[count:]...)
}

// valueAt is for object.get, whose key may be a path.
func (f frame) valueAt(object reuse.Source, key **ast.Term) reuse.Source {
	if field, ok := f.field(object, key); ok {
		return field
	}
	path, ok := (*key).Value.(*ast.Array)
	for i := 0; ok && i < path.Len(); i++ {
		var name ast.String
		if name, ok = path.Elem(i).Value.(ast.String); ok {
			object = object.Field(string(name))
		}
	}
	if ok {
		return object
	}
	object.ReadAll()
	return nil
}

// field reads a key. If that is a string, or a variable that has only been a few strings, it returns the field's source.
func (f frame) field(object reuse.Source, key **ast.Term) (field reuse.Source, ok bool) {
	if name, ok := (*key).Value.(ast.String); ok {
		return object.Field(string(name)), true
	}
	f.readAll(*key)
	var fields []reuse.Source
	for _, name := range f.names[key] {
		fields = append(fields, object.Field(name))
	}
	return reuse.Either(fields...), fields != nil
}

func (f frame) unify(a, b *ast.Term) {
	if f.isFree(b) {
		a, b = b, a
	}
	f.bind(a, f.term(b))
}

// bind unifies a term with a value. Unless the term is a free variable, that compares the two.
func (f frame) bind(term *ast.Term, value reuse.Source) {
	if f.isFree(term) {
		f.variables[term.Value.(ast.Var)] = value
	} else {
		value.ReadAll()
		f.readAll(term)
	}
}

func (f frame) isFree(term *ast.Term) bool {
	variable, ok := variableOf(term)
	_, isBound := f.variables[variable]
	return ok && !isBound && !ast.RootDocumentNames.Contains(term)
}

func variableOf(term *ast.Term) (variable ast.Var, ok bool) {
	if term != nil {
		variable, ok = term.Value.(ast.Var)
	}
	return variable, ok
}

func (f frame) readAll(terms ...*ast.Term) {
	for _, term := range terms {
		if term != nil {
			f.term(term).ReadAll()
		}
	}
}

// term lists the reads that a term needs, and returns the source of its value. Its variables are bound afterwards.
func (f frame) term(term *ast.Term) reuse.Source {
	switch value := term.Value.(type) {
	case ast.Null, ast.Boolean, ast.Number, ast.String:
	case ast.Var:
		return f.reference(ast.Ref{term})
	case ast.Ref:
		return f.reference(value)
	case *ast.Array:
		value.Foreach(func(item *ast.Term) { f.readAll(item) })
	case ast.Set:
		f.readAll(value.Slice()...)
	case ast.Object:
		value.Foreach(func(key, item *ast.Term) { f.readAll(key, item) })
	case *ast.ArrayComprehension:
		f.nestedBody(value.Body)
		return f.reads.ListOf(f.term(value.Term))
	case *ast.SetComprehension:
		f.nestedBody(value.Body)
		f.readAll(value.Term)
	case *ast.ObjectComprehension:
		f.nestedBody(value.Body)
		f.readAll(value.Key, value.Value)
	default:
		f.reads.MarkNotReusable()
	}
	return nil
}

func (f frame) reference(ref ast.Ref) (source reuse.Source) {
	path := ref[1:]
	switch variable, isVariable := variableOf(ref[0]); {
	case !isVariable:
		source = f.term(ref[0])
	case ref.HasPrefix(ast.InputRootRef):
		source = f.input
	case ref.HasPrefix(ast.DefaultRootRef):
		source, path = f.data(ref)
	default:
		source = f.variables[variable]
		f.variables[variable] = source
	}
	for i := range path {
		if field, ok := f.field(source, &path[i]); ok {
			source = field
		} else {
			source = source.Items()
		}
	}
	return source
}

// data returns the source of the first part of a reference to data, and the rest of its path.
func (f frame) data(ref ast.Ref) (reuse.Source, ast.Ref) {
	prefix := ref.GroundPrefix()
	if !prefix.HasPrefix(templateRoot) && !prefix.HasPrefix(libraryRoot) {
		f.reads.MarkNotReusable()
		return nil, nil
	}
	if rest := ref[len(prefix):]; len(rest) > 0 && f.isFree(rest[0]) {
		if members, ok := f.members(prefix); ok {
			f.bind(rest[0], members)
			return members, rest[1:]
		}
	}
	f.document(ref)
	return nil, ref[1:]
}
