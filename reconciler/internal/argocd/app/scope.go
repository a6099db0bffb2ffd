package app

import (
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// scope connects to an Application's destination cluster and returns everything that a comparison needs. The
// validation must have found both the project and the cluster.
func (c *Controller) scope(app *application, validation project.Validation) compare.Scope {
	scope := compare.Scope{
		App: &app.Application, Project: validation.Project, Cluster: validation.Cluster,
		Settings: c.Settings(), HealthChecker: c.Health(), Now: c.host.Now(), Cache: &app.cache.comparisons,
	}
	err := scope.Cluster.ConnectionError()
	if err == nil {
		var server *apiserver.Server
		if server, err = c.host.Cluster(scope.Cluster.Server, scope.Cluster.Name); err == nil {
			scope.Client = server.Client(syncManager)
			scope.Client.User = "system:serviceaccount:" + api.Namespace + ":" + api.ControllerName
			scope.Kinds = c.servedKinds(scope.Cluster.Server, server.Reader)
			return scope
		}
	}
	scope.Unreachable = fmt.Errorf("failed to get cluster info for %q: error synchronizing cache state : %w", scope.Cluster.Server, err)
	return scope
}

// servedKinds returns the kinds that the cluster at a server URL serves. As a shortcut, the list is reused
// until a CRD in that cluster changes.
func (c *Controller) servedKinds(server string, cluster apiserver.Reader) *compare.ServedKinds {
	if c.kinds[server] == nil || !shortcuts.Enabled() {
		c.kinds[server] = compare.ListServedKinds(cluster)
	}
	return c.kinds[server]
}
