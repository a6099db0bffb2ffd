package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// UpdateNeedsRefresh reports whether an update to a live object changes fields that ignoreResourceUpdates
// does not cover. Such an update causes a refresh even if the object's health is the same.
func UpdateNeedsRefresh(s *settings.Settings, before, after *unstructured.Unstructured) bool {
	if !s.Compare.IgnoreUpdates {
		return true
	}
	var ignores []settings.IgnoreRules
	id := objectSelector(after.Object)
	for _, c := range s.Customizations {
		if (selector{kind: c.GroupKind()}).matches(id) {
			ignores = append(ignores, c.IgnoreUpdates)
			if s.Compare.IgnoreDifferencesOnUpdates {
				ignores = append(ignores, c.IgnoreDifferences)
			}
		}
	}
	if s.Compare.IgnoreDifferencesOnUpdates && (s.Compare.IgnoreStatus == settings.IgnoreStatusAll ||
		s.Compare.IgnoreStatus == settings.IgnoreStatusCRDs && id.kind == crdKind) {
		ignores = append(ignores, settings.IgnoreRules{JSONPointers: []string{"/status"}})
	}
	rules := make([]ignoreRule, len(ignores))
	for i, ignore := range ignores {
		var err error
		if rules[i], err = newIgnoreRule(id, ignore.JSONPointers, ignore.JQPathExpressions); err != nil {
			return true // the refresh will report the invalid expression
		}
	}
	strip := func(o object) object {
		return applyRules(rules, withoutMetadataFields(o, "resourceVersion", "generation", "managedFields"))
	}
	return !equal(strip(before.Object), strip(after.Object))
}
