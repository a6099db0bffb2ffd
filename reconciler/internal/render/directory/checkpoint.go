package directory

import (
	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"
)

// checkpoint is the name of an empty file that can be imported only while there is time left.
const checkpoint = "<time limit>"

// addCheckpoints makes every function in a file, and in those that it imports,
// begin by importing the checkpoint. The interpreter has no other way to be
// stopped, and comprehensions are functions by the time that it sees them.
func addCheckpoints(vm *jsonnet.VM, from, name string, done map[ast.Node]bool) {
	// An import that fails is reported if and when it is evaluated.
	root, foundAt, err := vm.ImportAST(from, name)
	if err != nil {
		return
	}
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		if done[node] {
			return
		}
		done[node] = true
		for _, child := range toolutils.Children(node) {
			visit(child)
		}
		switch node := node.(type) {
		case *ast.Import:
			addCheckpoints(vm, foundAt, node.File.Value, done)
		case *ast.Function:
			node.Body = afterCheckpoint(node.Body)
		}
	}
	visit(root)
}

// afterCheckpoint is: if (importstr CHECKPOINT) == "" then BODY.
func afterCheckpoint(body ast.Node) ast.Node {
	imported := &ast.ImportStr{File: &ast.LiteralString{Value: checkpoint}}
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
