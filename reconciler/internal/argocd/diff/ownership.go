package diff

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// normalizePair removes the differences that can be recognized only by looking at both objects: a change of
// tracking method, and fields that belong to ignored field managers.
func (d *Differ) normalizePair(desired, live object) (object, object) {
	live = normalizeLabelTracking(desired, live, d.options.Settings.Tracking)
	if managers := d.ignoredManagers(desired); len(managers) > 0 {
		return d.dropManagedDifferences(desired, live, managers)
	}
	return desired, live
}

// normalizeLabelTracking keeps an object that was tracked by label in sync after the tracking method changes
// to annotations.
func normalizeLabelTracking(desired, live object, tracking settings.Tracking) object {
	label := []string{"metadata", "labels", tracking.LabelKey}
	unlabelled := func(o object) bool {
		value, _ := lookup(o, label...).(string)
		return value == ""
	}
	if tracking.Method == settings.TrackByLabel || unlabelled(live) || kindOf(live).GroupKind() == crdKind {
		return live
	}
	if annotation(live, api.AnnotationTrackingID) == "" {
		live = with(live, annotation(desired, api.AnnotationTrackingID), "metadata", "annotations", api.AnnotationTrackingID)
	}
	if unlabelled(desired) {
		if live = without(live, label...); equal(lookup(live, "metadata", "labels"), object{}) {
			live = without(live, "metadata", "labels")
		}
	}
	return live
}

func (d *Differ) ignoredManagers(o object) []string {
	var managers []string
	id := objectSelector(o)
	for _, entry := range d.options.Ignore {
		if len(entry.ManagedFieldsManagers) > 0 && entrySelector(entry).matches(id) {
			managers = append(managers, entry.ManagedFieldsManagers...)
		}
	}
	// For managedFieldsManagers, Argo CD supports no wildcards, and matches a core kind only as "/Kind" (the key
	// _Kind).
	for _, c := range d.options.Settings.Customizations {
		if names := c.IgnoreDifferences.ManagedFieldsManagers; len(names) > 0 && (c.Key == settings.AllKinds || c.Key == id.kind.Group+"/"+id.kind.Kind) {
			managers = append(managers, names...)
		}
	}
	return managers
}

// dropManagedDifferences removes from both sides the fields that differ and belong to one of the managers.
// Objects that do not fit their schema are returned unchanged.
func (d *Differ) dropManagedDifferences(desired, live object, managers []string) (object, object) {
	owned, err := fieldsOwnedBy(live, func(manager string) bool { return slices.Contains(managers, manager) })
	if err != nil || owned.Empty() {
		return desired, live
	}
	types, err := d.typesOf(kindOf(desired))
	if err != nil {
		types = managedfields.NewDeducedTypeConverter()
	}
	typedLive, typedDesired, changes, err := compareTyped(types, live, desired)
	if err != nil {
		return desired, live
	}
	ignored := owned.Intersection(changes.Modified)
	if ignored.Empty() {
		return desired, live
	}
	return untyped(typedDesired.RemoveItems(ignored)), untyped(typedLive.RemoveItems(ignored))
}

// compareTyped parses two objects with their schema, and finds the fields in which they differ.
func compareTyped(types managedfields.TypeConverter, from, to object) (before, after *typed.TypedValue, changes *typed.Comparison, err error) {
	if before, err = types.ObjectToTyped(asUnstructured(from)); err == nil {
		after, err = types.ObjectToTyped(asUnstructured(to))
	}
	if err != nil {
		return nil, nil, nil, fmt.Errorf("error converting live state from unstructured to %s: %w", kindOf(to), err)
	}
	changes, err = before.Compare(after)
	return before, after, changes, err
}
