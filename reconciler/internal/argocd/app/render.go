package app

import (
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// previewTime is the result of Helm's function now in every call of [Controller.Render].
var previewTime = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// Destination returns the address of the registered cluster that a destination refers to, or "".
func (c *Controller) Destination(destination api.ApplicationDestination) string {
	cluster, _ := clusters.Read(c.home.Reader, c.Settings()).Find(destination) // it has no address after an error
	return cluster.Server
}

// previewRequest returns the request for an Application's sources, without revisions. It creates no cluster.
func (c *Controller) previewRequest(app *api.Application) source.Request {
	server, cluster := api.InClusterServer, c.home.Reader
	if destination := c.Destination(app.Spec.Destination); destination != "" {
		if found := c.host.FindCluster(destination); found != nil {
			server, cluster = destination, found.Reader
		}
	}
	scope := compare.Scope{App: app, Project: &project.Project{Name: app.Spec.ProjectName()}, Settings: c.Settings(), Kinds: c.servedKinds(server, cluster)}
	request := c.renderRequest(scope, renderTarget{Sources: app.Spec.AllSources(), MultiSource: app.Spec.HasMultipleSources()}).Request
	request.Time = previewTime
	return request
}

// Render renders an Application, which need not be stored or permitted by its project. It bypasses Argo CD's
// simulated caches, and uses the same random values and time in every call. It releases the world lock while it works.
// Charts see moreAPIs besides the cluster's own API versions. The function unknown does not need the world lock.
func (c *Controller) Render(app *api.Application, moreAPIs []string) (rendered []source.Rendered, unknown func() []source.UnknownValue, err error) {
	request := c.previewRequest(app)
	request.APIVersions = slices.Concat(request.APIVersions, moreAPIs)
	c.host.Unlocked(func() {
		if request.Revisions, err = c.sources.LatestRevisions(request); err == nil {
			rendered, err = c.sources.Render(request)
		}
	})
	return rendered, func() []source.UnknownValue { return c.sources.UnknownValues(request, rendered) }, err
}
