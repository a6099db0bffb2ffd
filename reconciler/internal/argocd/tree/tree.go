// Package tree builds an Application's resource tree by following owner references down from its objects to
// their pods. It also finds orphaned resources, which belong to no Application.
package tree

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/owners"
)

// Walker builds trees from the objects that one Application can see.
type Walker struct {
	Cluster apiserver.Reader
	// Visible returns false for objects that the settings exclude or the project forbids.
	Visible func(apiserver.Ref) bool
}

// Node is an object with its dependents.
type Node struct {
	Object   apiserver.Object
	Children []Node
}

// Build returns the visible roots with their descendants. An object with several owners appears only under
// the first owner that is visited.
func (w Walker) Build(roots []apiserver.Object) []Node {
	return w.build(roots, map[apiserver.Ref]bool{})
}

func (w Walker) build(objects []apiserver.Object, seen map[apiserver.Ref]bool) []Node {
	var nodes []Node
	for _, object := range objects {
		if ref := apiserver.RefTo(object); !seen[ref] && w.Visible(ref) {
			seen[ref] = true
			children := append(w.Cluster.Owned(object.GetUID()), owners.InferredDependents(w.Cluster, object)...)
			nodes = append(nodes, Node{Object: object, Children: w.build(children, seen)})
		}
	}
	return nodes
}

// Each visits every object in the trees, parents first.
func Each(nodes []Node, visit func(apiserver.Object)) {
	for _, node := range nodes {
		visit(node.Object)
		Each(node.Children, visit)
	}
}

// Orphans returns the trees in a namespace whose roots have no owner. It skips the roots for which ignore
// returns true.
func (w Walker) Orphans(namespace string, ignore func(apiserver.Object) bool) []Node {
	if namespace == "" {
		return nil
	}
	var roots []apiserver.Object
	listed := map[schema.GroupKind]bool{}
	for _, resource := range w.Cluster.Resources() {
		kind := resource.Kind.GroupKind()
		if !resource.Namespaced || listed[kind] || !w.Visible(apiserver.RefIn(kind, namespace, "")) {
			continue
		}
		listed[kind] = true
		for _, object := range w.Cluster.List(kind, namespace) {
			if !owners.IsDependent(w.Cluster, object) && !ignore(object) {
				roots = append(roots, object)
			}
		}
	}
	return w.Build(roots)
}
