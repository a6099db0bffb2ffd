package argocd

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// renderWithAPIs returns the objects that an Application would have if its cluster also served some API versions.
func (e *Engine) renderWithAPIs(app *renderedApp, cluster apiserver.Reader, apis []string) *state.App {
	rendering, files := e.reconciler().Render(app.application, apis...), e.revision.Found.Layout.Files
	with := &state.App{Objects: objectsOf(rendering.Manifests, cluster, app.Namespace, files, app.entryFile(files)), AbsentAPIs: rendering.AbsentAPIs}
	if rendering.Error != nil {
		with.Error = sourceError(rendering.Error, files, false)
	}
	return with
}
