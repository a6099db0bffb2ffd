package app

import (
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// Render renders an Application, which need not be stored or permitted by its project. It bypasses Argo CD's
// simulated caches, and uses the same random values every time. It releases the world lock while it works.
func (c *Controller) Render(app *api.Application) (rendered []source.Rendered, err error) {
	kinds := c.servedKinds(api.InClusterServer, c.home.Reader)
	scope := compare.Scope{App: app, Project: &project.Project{Name: app.Spec.ProjectName()}, Settings: c.Settings(), Kinds: kinds}
	request := c.renderRequest(scope, renderTarget{Sources: app.Spec.AllSources()}).Request
	request.Time = c.host.Now()
	c.host.Unlocked(func() {
		if request.Revisions, err = c.latestRevisions(request); err == nil {
			rendered, err = c.sources.Render(request)
		}
	})
	return rendered, err
}

// latestRevisions resolves the revision of each source. It may be called without the world lock.
func (c *Controller) latestRevisions(request source.Request) ([]string, error) {
	revisions := make([]string, len(request.Sources))
	for i, src := range request.Sources {
		var refs source.Refs
		var err error
		if source.NeedsRefs(src) {
			refs, err = c.sources.Refs(src, request.Credentials.ForProject(request.Project))
		}
		if err == nil {
			revisions[i], err = source.Resolve(src, refs)
		}
		if err != nil {
			return nil, source.NewError(i, len(revisions), err)
		}
	}
	return revisions, nil
}
