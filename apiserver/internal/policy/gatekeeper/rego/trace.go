package rego

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// One step of Rego can take any time: a1 := [a0, a0]; a2 := [a1, a1] doubles a value at each step, and to compare 60
// such steps takes centuries. So the budget also traces the run. It counts each value before OPA compares it, looks it up
// or puts it in a collection, and it counts each item that a loop tries.
//
// What it counts must depend only on what [Program.listReads] lists.

func (b *budget) Enabled() bool { return true }

func (b *budget) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (b *budget) TraceEvent(event topdown.Event) {
	if event.Op != topdown.UnifyOp && event.Op != topdown.EvalOp && event.Op != topdown.ExitOp {
		return
	}
	s := step{b, &event}
	switch node := event.Node.(type) {
	case *ast.Expr:
		if event.Op == topdown.UnifyOp {
			s.unification(node.Operand(0), node.Operand(1))
		} else if event.Op == topdown.EvalOp {
			s.expression(node)
		}
	case *ast.Rule:
		s.chargeVariables(node.Ref()[1:]...)
		s.chargeVariables(node.Head.Key, node.Head.Value)
	case ast.Body:
		s.chargeVariables(b.heads[node[0]]...)
	}
	if b.bytes > maxBytes {
		panic(b.stop(errTooMuchData))
	}
}

// comprehensionHeads has the terms that each comprehension of a set or an object collects, by its first expression.
type comprehensionHeads map[*ast.Expr][]*ast.Term

func (h comprehensionHeads) addAll(module *ast.Module) {
	ast.WalkTerms(module, func(term *ast.Term) bool {
		switch value := term.Value.(type) {
		case *ast.SetComprehension:
			h[value.Body[0]] = []*ast.Term{value.Term}
		case *ast.ObjectComprehension:
			h[value.Body[0]] = []*ast.Term{value.Key, value.Value}
		}
		return false
	})
}

// step is a step that OPA is about to take.
type step struct {
	*budget
	event *topdown.Event
}

// unification counts little for lists and objects, because OPA goes on to unify their items one by one.
func (s step) unification(a, b *ast.Term) {
	if isSet(a) && isSet(b) {
		s.charge(a)
	} else {
		s.bytes += bytesPerValue + min(textLength(a), textLength(b))
	}
}

func textLength(term *ast.Term) int {
	switch value := term.Value.(type) {
	case ast.String:
		return len(value)
	case ast.Number:
		return len(value)
	}
	return 0
}

func (s step) expression(expr *ast.Expr) {
	if s.coverage != nil {
		s.coverage.add(expr, s.event)
	}
	if expr.Negated {
		return // OPA goes on to evaluate its complement
	}
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		s.term(terms)
	case []*ast.Term:
		for _, operand := range terms[1:] {
			s.term(operand)
		}
		if !expr.IsEquality() {
			s.call(expr.Operator(), terms[1:])
		}
	}
}

// term counts what a term looks up, and what it puts in a collection.
func (s step) term(term *ast.Term) {
	if ref, ok := term.Value.(ast.Ref); ok {
		s.chargeVariables(ref[1:]...)
	} else if isCollection(term) {
		s.chargeVariables(term)
	}
}

// chargeVariables counts the values of the variables in terms.
func (s step) chargeVariables(terms ...*ast.Term) {
	for _, term := range terms {
		if term == nil || term.IsGround() {
			continue
		}
		ast.WalkVars(term, func(variable ast.Var) bool {
			if s.bytes <= maxBytes {
				s.charge(s.event.Plug(ast.NewTerm(variable)))
			}
			return false
		})
	}
}

// call counts the work of the functions that are not guarded: those in [cheap], and the template's own.
func (s step) call(function ast.Ref, operands []*ast.Term) {
	values := make([]*ast.Term, len(operands))
	for i, operand := range operands {
		values[i] = s.event.Plug(operand)
		// OPA builds a collection that was written with variables anew, each time that it is passed to a function.
		if isCollection(values[i]) && values[i] != s.event.Plug(operand) {
			s.charge(values[i])
		}
	}
	if function.HasPrefix(ast.DefaultRootRef) {
		for _, value := range values {
			s.bytes += textLength(value) // it is part of a key in OPA's cache
		}
		return
	}
	switch function.String() {
	case "equal", "neq", "lt", "lte", "gt", "gte", "startswith", "endswith":
		s.comparison(values[0], values[1])
	case "internal.member_2":
		if list, ok := values[1].Value.(interface{ Len() int }); ok && !isSet(values[1]) {
			size := s.charge(values[0])
			s.bytes += size * list.Len()
		} else {
			s.charge(values[0])
		}
	case "internal.member_3":
		s.charge(values[0])
		s.charge(values[1])
	case "object.get":
		s.charge(values[1])
	case "count":
		s.bytes += textLength(values[0])
	}
}

func (s step) comparison(a, b *ast.Term) {
	if isCollection(a) && isCollection(b) {
		s.charge(a)
	} else {
		s.bytes += min(textLength(a), textLength(b))
	}
}

func isSet(term *ast.Term) bool {
	_, ok := term.Value.(ast.Set)
	return ok
}
