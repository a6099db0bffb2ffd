package compare

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// DiffCache is a shortcut that skips an object's diff if neither its manifest nor its live state has changed
// since the Application's last comparison. The zero value is ready for use.
type DiffCache struct {
	inputs  diffInputs
	entries map[apiserver.Ref]cachedDiff
}

// diffInputs holds everything besides the two objects that a client-side diff depends on.
type diffInputs struct {
	settings        *settings.Settings
	kinds           *ServedKinds
	ignore          []api.ResourceIgnoreDifferences
	serverSideApply bool
}

type cachedDiff struct {
	desired *Manifest
	live    apiserver.Object
	differs bool
}

// entriesFor returns the cached diffs, or nil if they were computed from other inputs or shortcuts are off.
func (c *DiffCache) entriesFor(inputs diffInputs) map[apiserver.Ref]cachedDiff {
	old := c.inputs
	c.inputs = inputs
	if old.settings != inputs.settings || old.kinds != inputs.kinds || old.serverSideApply != inputs.serverSideApply || !reflect.DeepEqual(old.ignore, inputs.ignore) {
		c.entries = nil
	}
	if !shortcuts.Enabled() {
		return nil
	}
	return c.entries
}

// sameForDiff reports whether two versions of an object are known to differ at most in their status, and the
// diff ignores that status.
func (s Scope) sameForDiff(a, b apiserver.Object) bool {
	if a == b {
		return true
	}
	// Binding a pod to a node changes its spec without incrementing its generation.
	hasGeneration := a.GetGeneration() > 0 && a.GetObjectKind().GroupVersionKind().Kind != "Pod"
	return s.Settings.Compare.IgnoreStatus == settings.IgnoreStatusAll && hasGeneration &&
		a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() && sameMetadata(a, b) && reflect.DeepEqual(managedFieldsWithoutStatus(a), managedFieldsWithoutStatus(b))
}

func sameMetadata(a, b apiserver.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && reflect.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// managedFieldsWithoutStatus returns an object's managedFields, except the entries for the status
// subresource.
func managedFieldsWithoutStatus(object apiserver.Object) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}
