package rego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// maxNames bounds the values of a key that are remembered.
const maxNames = 16

// coverage says which parts of a program a run has used.
type coverage struct {
	// reached has the expressions that the run has begun to evaluate.
	reached map[*ast.Expr]bool
	// names has the strings that a key such as that of spec[field] has stood for, by the key's place in the code. The
	// list is empty if the key has been anything else, or has been looped over.
	names map[**ast.Term][]string
}

func newCoverage() *coverage {
	return &coverage{reached: map[*ast.Expr]bool{}, names: map[**ast.Term][]string{}}
}

// add notes an expression that is about to be evaluated.
func (c *coverage) add(expr *ast.Expr, event *topdown.Event) {
	c.reached[expr] = true
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		c.addKeys(terms, event)
	case []*ast.Term:
		for _, operand := range terms[1:] {
			c.addKeys(operand, event)
		}
		if expr.Operator().Equal(objectGet) {
			c.addKey(&terms[2], event)
		}
	}
}

var objectGet = ast.ObjectGet.Ref()

func (c *coverage) addKeys(term *ast.Term, event *topdown.Event) {
	ref, _ := term.Value.(ast.Ref)
	for i := 1; i < len(ref); i++ {
		c.addKey(&ref[i], event)
	}
}

func (c *coverage) addKey(key **ast.Term, event *topdown.Event) {
	if _, isVariable := variableOf(*key); !isVariable {
		return
	}
	names, isSeen := c.names[key]
	switch name, isName := event.Plug(*key).Value.(ast.String); {
	case !isName || isSeen && len(names) == 0 || len(names) == maxNames:
		c.names[key] = nil
	case !slices.Contains(names, string(name)):
		c.names[key] = append(names, string(name))
	}
}
