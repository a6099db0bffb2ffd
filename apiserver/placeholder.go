package apiserver

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/apis/apps"

	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
)

// PlaceholderManager is the field manager that creates the objects of an add-on. They stand in for a real
// installation, which a real cluster would accept. So the first write that changes the spec of such an object
// meets no conflict with this manager, and may change what is otherwise fixed.
const PlaceholderManager = "gitopsim-add-ons"

func isOfPlaceholder(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == PlaceholderManager
}

func (l liveObject) isPlaceholder() bool {
	return l.object.GetGeneration() <= 1 && slices.ContainsFunc(l.entries, isOfPlaceholder)
}

// entriesBeforeApply returns the managedFields that a server-side apply starts from. If the manifest is a whole
// definition of a placeholder, the placeholder's fields count as the applier's own, so the manifest replaces them.
func (l liveObject) entriesBeforeApply(req *request, manifest map[string]any) managedfields.Entries {
	spec, _ := manifest["spec"].(map[string]any)
	isWhole := spec == nil && req.resource.Kind.Group == "" || spec["selector"] != nil || spec["versions"] != nil
	hasApplied := slices.ContainsFunc(l.entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == req.manager })
	if !isWhole || hasApplied || req.subresource != "" || !l.isPlaceholder() {
		return l.entries
	}
	entries := slices.Clone(l.entries)
	own := &entries[slices.IndexFunc(entries, isOfPlaceholder)]
	own.Manager, own.Operation = req.manager, metav1.ManagedFieldsOperationApply
	return entries
}

// releaseFixedFields changes the copy of a placeholder that an update is validated against, so that the update may
// have another selector or other versions. Both objects are in the internal version.
func releaseFixedFields(old, object Object) {
	switch old := old.(type) {
	case *apps.Deployment:
		old.Spec.Selector = object.(*apps.Deployment).Spec.Selector
	case *apiextensions.CustomResourceDefinition:
		old.Status.StoredVersions = slices.DeleteFunc(old.Status.StoredVersions, func(stored string) bool {
			return !apiextensions.HasServedCRDVersion(object.(*apiextensions.CustomResourceDefinition), stored)
		})
	}
}
