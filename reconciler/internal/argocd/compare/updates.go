package compare

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// IgnorableUpdate reports whether a change is an update that touches only fields which ignoreResourceUpdates
// covers.
func IgnorableUpdate(s *settings.Settings, change apiserver.Change) bool {
	if change.Old == nil || change.New == nil || !s.Compare.IgnoreUpdates {
		return false
	}
	// Fast path: a write to the status subresource needs no comparison if the whole status is ignored.
	if shortcuts.Enabled() && change.Subresource == "status" && IgnoresStatus(s) && sameMetadata(change.Old, change.New) {
		return true
	}
	before, err := fieldsOf(change.Old, nil)
	if err != nil {
		return false
	}
	after, err := fieldsOf(change.New, before)
	return err == nil && !diff.UpdateNeedsRefresh(s, &unstructured.Unstructured{Object: before}, &unstructured.Unstructured{Object: after})
}

// fieldsOf converts an object as [jsonvalue.Encode] does. The result must not be modified.
func fieldsOf(object apiserver.Object, previous map[string]any) (map[string]any, error) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return custom.Object, nil
	}
	return jsonvalue.Encode(object, previous)
}

// IgnoresStatus reports whether a change to an object's status neither causes a refresh nor shows in a diff, as long as the
// object's health stays the same.
func IgnoresStatus(s *settings.Settings) bool {
	return s.Compare.IgnoreUpdates && s.Compare.IgnoreDifferencesOnUpdates && s.Compare.IgnoreStatus == settings.IgnoreStatusAll
}
