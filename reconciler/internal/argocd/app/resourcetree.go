package app

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

func walker(scope compare.Scope) tree.Walker {
	return tree.Walker{Cluster: scope.Client.Reader, Visible: scope.Visible}
}

func refOf(r api.ResourceStatus) apiserver.Ref {
	return apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// resourceTree builds the trees whose roots are the live objects in status.resources.
func resourceTree(scope compare.Scope) []tree.Node {
	var roots []apiserver.Object
	for _, resource := range scope.App.Status.Resources {
		if object := scope.Client.Get(refOf(resource)); object != nil {
			roots = append(roots, object)
		}
	}
	return walker(scope).Build(roots)
}

// orphans returns the objects in the destination namespace that belong to no existing Application.
func (c *Controller) orphans(scope compare.Scope) []tree.Node {
	managed := map[apiserver.Ref]bool{}
	for _, resource := range scope.App.Status.Resources {
		managed[refOf(resource)] = true
	}
	return walker(scope).Orphans(scope.App.Spec.Destination.Namespace, func(object apiserver.Object) bool {
		ref, owner := apiserver.RefTo(object), scope.Tracker().AppOf(object)
		return managed[ref] || !scope.Project.CountsAsOrphan(ref) || owner != "" && c.home.Get(instanceRef(owner)) != nil
	})
}
