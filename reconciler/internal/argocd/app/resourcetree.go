package app

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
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

// lastSummary is a status.summary, with the count of the changeLog and the resources that it was made from.
type lastSummary struct {
	summary   api.ApplicationSummary
	madeAt    uint64
	resources []api.ResourceStatus
}

// summarize returns an Application's status.summary. As a shortcut, it does not walk the trees again while they have the
// same roots, and no object that could show in a summary has changed.
func (c *Controller) summarize(app *application, scope compare.Scope) api.ApplicationSummary {
	last, resources := &app.cache.lastSummary, app.Status.Resources
	if !shortcuts.Enabled() || last.madeAt == 0 || c.changes.anySince(last.madeAt, []input{everySummary, everyRefresh}) ||
		!slices.EqualFunc(last.resources, resources, func(a, b api.ResourceStatus) bool { return refOf(a) == refOf(b) }) {
		last.summary = tree.Summarize(&app.Application, resourceTree(scope))
	}
	last.madeAt, last.resources = app.readAt, resources
	return last.summary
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
