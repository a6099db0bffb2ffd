package reconciler

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
)

// Manifest is an object as its source renders it: with no default namespace, tracking annotation or masking. It
// may be shared, so copy it before changing it.
type Manifest struct {
	*unstructured.Unstructured
	// File, relative to the repository's root, and Line locate the manifest, if they are known.
	File string
	Line int
}

// Render renders an Application's sources for the home cluster, ignoring its project and destination. The
// Application need not be stored. Render does not change the simulation, but releases the world lock while it
// works.
func (r *Reconciler) Render(app *api.Application) ([]Manifest, *SourceError) {
	sources, err := r.apps.Render(app)
	var manifests []Manifest
	for _, source := range sources {
		for _, m := range source.Manifests {
			manifests = append(manifests, Manifest{&unstructured.Unstructured{Object: m.Object}, m.File, m.Line})
		}
	}
	return manifests, NewSourceError(err)
}

// WaveAndHooks returns a manifest's sync wave and, if it is a hook, its hook types.
func WaveAndHooks(manifest *unstructured.Unstructured) (wave int, hooks []api.HookType) {
	parsed := annotations.Parse(manifest)
	return parsed.Wave, slices.Concat(parsed.SyncHooks, parsed.DeleteHooks)
}
