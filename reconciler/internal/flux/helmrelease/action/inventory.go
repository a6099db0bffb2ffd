package action

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
)

// inventory lists the objects of a manifest, followed by what the chart's crds folders hold.
func (r *run) inventory(manifest string) (*helmv2.ResourceInventory, error) {
	objects, err := Parse(manifest)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if resource, _ := r.Client.Resource(object.GroupVersionKind()); resource.Namespaced && object.GetNamespace() == "" {
			object.SetNamespace(r.Object.GetReleaseNamespace())
		}
	}
	files, err := r.Chart.CRDs()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		crds, err := Parse(file.Text)
		if err != nil {
			return nil, fmt.Errorf("failed to parse CRD %s: %w", file.Source, err)
		}
		objects = append(objects, crds...)
	}
	inventory := &helmv2.ResourceInventory{Entries: []helmv2.ResourceRef{}}
	for _, object := range objects {
		inventory.Entries = append(inventory.Entries, helmv2.ResourceRef{ID: ssa.ID(apiserver.RefTo(object)), Version: object.GroupVersionKind().Version})
	}
	return inventory, nil
}
