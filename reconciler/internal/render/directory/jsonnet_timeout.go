package directory

import (
	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"
)

// checkpointImport is the name of an empty file whose import fails once the render has timed out.
const checkpointImport = "<time limit>"

// addCheckpoints makes every function begin by importing checkpointImport, in a file and in the files that it imports.
// The interpreter cannot be stopped in any other way. Comprehensions are covered too, because the parser has already
// turned them into functions.
func addCheckpoints(vm *jsonnet.VM, from, name string, visited map[ast.Node]bool) {
	// A failed import is reported later, if it is evaluated.
	root, foundAt, err := vm.ImportAST(from, name)
	if err != nil {
		return
	}
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		if visited[node] {
			return
		}
		visited[node] = true
		for _, child := range toolutils.Children(node) {
			visit(child)
		}
		switch node := node.(type) {
		case *ast.Import:
			addCheckpoints(vm, foundAt, node.File.Value, visited)
		case *ast.Function:
			node.Body = afterCheckpoint(node.Body)
		}
	}
	visit(root)
}

// afterCheckpoint builds the expression: if (importstr checkpointImport) == "" then body.
func afterCheckpoint(body ast.Node) ast.Node {
	imported := &ast.ImportStr{File: &ast.LiteralString{Value: checkpointImport}}
	guarded := &ast.Conditional{
		NodeBase:    ast.NewNodeBaseLoc(*body.Loc(), nil),
		Cond:        &ast.Binary{Left: imported, Op: ast.BopManifestEqual, Right: &ast.LiteralString{}},
		BranchTrue:  body,
		BranchFalse: &ast.LiteralNull{},
	}
	guarded.SetContext(body.Context())
	guarded.SetFreeVariables(body.FreeVariables())
	return guarded
}
