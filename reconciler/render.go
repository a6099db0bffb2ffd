package reconciler

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
)

// Manifest is an object as its source gives it: not placed in a namespace, not
// tracked and not masked. It may be shared: copy it before changing it.
type Manifest struct {
	*unstructured.Unstructured
	// File, from the repository's root, and Line are where it was written, if that is known.
	File string
	Line int
}

// Render returns what an Application's sources give right now for the home
// cluster, whatever its project and destination are. It need not be stored.
// Render changes nothing in the simulation, but gives up the turn while it works.
func (r *Reconciler) Render(app *api.Application) ([]Manifest, *SourceFault) {
	sources, err := r.apps.Render(app)
	var manifests []Manifest
	for _, source := range sources {
		for _, m := range source.Manifests {
			manifests = append(manifests, Manifest{&unstructured.Unstructured{Object: m.Object}, m.File, m.Line})
		}
	}
	return manifests, faultOf(err)
}

// FaultOf describes an error that came of fetching or rendering a source. It returns nil for nil.
func FaultOf(err error) *SourceFault { return faultOf(err) }

// Order returns a manifest's wave and, if it is a hook, when it is created.
func Order(manifest *unstructured.Unstructured) (wave int, hooks []api.HookType) {
	own := annotations.Of(manifest)
	return own.Wave, slices.Concat(own.SyncHooks, own.DeleteHooks)
}
