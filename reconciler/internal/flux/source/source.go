// Package source behaves as Flux's source-controller does. It fetches git repositories, chart repositories and OCI
// artifacts, packages charts, and serves the results to the other controllers as file trees.
package source

import (
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// workers is the number of workers for each kind of source.
const workers = 2

// reconciler runs the passes of every kind of source.
type reconciler struct {
	env     *controller.Env
	storage *storage
}

// Register adds the source controller to an installation. It writes nothing.
func Register(env *controller.Env) {
	r := &reconciler{env: env, storage: newStorage(env)}
	env.Artifacts = r.storage

	controller.Register(env, sourceKind(r, controller.GitRepository, r.reconcileGitRepository))
	controller.Register(env, sourceKind(r, controller.OCIRepository, r.reconcileOCIRepository))
	controller.Register(env, sourceKind(r, controller.Bucket, reconcileBucket))

	repositories := sourceKind(r, controller.HelmRepository, r.reconcileHelmRepository)
	repositories.Static = func(repository *sourcev1.HelmRepository) bool {
		return repository.Spec.Type == sourcev1.HelmRepositoryTypeOCI
	}
	controller.Register(env, repositories)

	charts := sourceKind(r, controller.HelmChart, r.reconcileHelmChart)
	charts.References, charts.UpToDate = chartReferences, chartIsUpToDate
	controller.Register(env, charts)

	controller.Register(env, r.generatorKind())
}
