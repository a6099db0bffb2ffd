package world

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// Engines returns the GitOps engines. It does not need the world lock.
func (w *World) Engines() []engine.Engine { return slices.Clip(w.engines) }

// EngineFor returns the engine whose apps have the given kind. It does not need the world lock.
func (w *World) EngineFor(kind schema.GroupKind) (engine.Engine, bool) {
	for _, e := range w.engines {
		if slices.Contains(e.AppKinds(), kind) {
			return e, true
		}
	}
	return nil, false
}

// IsSystemNamespace reports whether the pods of an engine or of an add-on run in a namespace of a cluster. It needs
// the world lock only if the reader does.
func (w *World) IsSystemNamespace(cluster apiserver.Reader, namespace string) bool {
	return slices.ContainsFunc(w.engines, func(e engine.Engine) bool { return e.Namespace() == namespace }) ||
		addon.IsOwnNamespace(cluster, namespace)
}

// AppObjects yields each object that declares an app, with its engine. The reader must be the home cluster's.
// It needs the world lock only if the reader does.
func (w *World) AppObjects(home apiserver.Reader) iter.Seq2[engine.Engine, apiserver.Object] {
	return func(yield func(engine.Engine, apiserver.Object) bool) {
		for _, e := range w.engines {
			for _, kind := range e.AppKinds() {
				for _, object := range home.List(kind, "") {
					if !yield(e, object) {
						return
					}
				}
			}
		}
	}
}

// Apps returns the apps of every engine, as last published. It does not need the world lock.
func (w *World) Apps() ([]engine.App, error) {
	var apps []engine.App
	for e, object := range w.AppObjects(w.Home.API.At(w.Store.Published())) {
		app, err := e.App(object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", apiserver.RefTo(object), err)
		}
		apps = append(apps, app)
	}
	return apps, nil
}

// DestinationCluster returns the cluster that an app deploys to, or the home cluster if there is no such
// cluster. It does not need the world lock.
func (w *World) DestinationCluster(destination engine.Destination) *Cluster {
	for _, c := range w.Clusters() {
		if c.Server == destination.Server || c.Name == destination.ClusterName {
			return c
		}
	}
	return w.Home
}
