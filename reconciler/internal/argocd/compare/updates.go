package compare

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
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
	statusIgnored := s.Compare.IgnoreDifferencesOnUpdates && s.Compare.IgnoreStatus == settings.IgnoreStatusAll
	// Fast path: a write to the status subresource needs no comparison if the whole status is ignored.
	if shortcuts.Enabled() && change.Subresource == "status" && statusIgnored && sameMetadata(change.Old, change.New) {
		return true
	}
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(change.Old)
	if err != nil {
		return false
	}
	after, err := runtime.DefaultUnstructuredConverter.ToUnstructured(change.New)
	return err == nil && !diff.UpdateNeedsRefresh(s, &unstructured.Unstructured{Object: before}, &unstructured.Unstructured{Object: after})
}
