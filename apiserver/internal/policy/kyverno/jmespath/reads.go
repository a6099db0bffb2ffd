package jmespath

import (
	library "github.com/kyverno/go-jmespath"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// ListReads lists what the expression can read of data that comes from a source, and returns the source of its result.
func (e *Expression) ListReads(reads *reuse.Reads, data reuse.Source) reuse.Source {
	if !reads.IsListing() {
		return nil
	}
	return lister{reads}.node(e.tree, data)
}

type lister struct{ *reuse.Reads }

func (l lister) node(node library.ASTNode, current reuse.Source) reuse.Source {
	if current == nil {
		return nil
	}
	child := func(i int, current reuse.Source) reuse.Source { return l.node(node.Children[i], current) }
	switch node.NodeType {
	case library.ASTField:
		return current.Field(node.Value.(string))
	case library.ASTIdentity, library.ASTCurrentNode:
		return current
	case library.ASTSlice:
		return l.ListOf(current.Items())
	case library.ASTIndex:
		return current.Items()
	case library.ASTSubexpression, library.ASTIndexExpression, library.ASTPipe:
		for i := range node.Children {
			current = child(i, current)
		}
		return current
	case library.ASTProjection:
		return l.ListOf(child(1, child(0, current).Items()))
	case library.ASTFilterProjection:
		items := child(0, current).Items()
		child(2, items).ReadLength() // what is empty is false
		return l.ListOf(child(1, items))
	case library.ASTFlatten:
		items := child(0, current).Items()
		return l.ListOf(reuse.Either(items, items.Items()))
	case library.ASTOrExpression, library.ASTAndExpression:
		first := child(0, current)
		first.ReadLength()
		return reuse.Either(first, child(1, current))
	case library.ASTMultiSelectList:
		var items []reuse.Source
		for i := range node.Children {
			items = append(items, child(i, current))
		}
		return l.ListOf(reuse.Either(items...))
	case library.ASTExpRef: // it is applied to the other arguments of a function, which are read in full
		return nil
	}
	return l.operation(node, current)
}

// operation is for a node that computes a value from its operands.
func (l lister) operation(node library.ASTNode, current reuse.Source) reuse.Source {
	function := ""
	if node.NodeType == library.ASTFunctionExpression {
		function = node.Value.(string)
	}
	for _, child := range node.Children {
		switch operand := l.node(child, current); function {
		case countFunction:
			operand.ReadSize()
			return operand
		case "length":
			operand.ReadLength()
		default:
			operand.ReadAll()
		}
	}
	return nil
}
