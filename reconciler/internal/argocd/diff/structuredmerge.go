package diff

import (
	"bytes"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// structuredMerge predicts a server-side apply without asking the server.
func (d *Differ) structuredMerge(desired, live object) (current, predicted object, err error) {
	types, err := d.typesOf(kindOf(desired))
	if err != nil {
		return nil, nil, err
	}
	typedLive, err := types.ObjectToTyped(asUnstructured(live))
	if err != nil {
		return nil, nil, fmt.Errorf("error building typed value from live resource: %w", err)
	}
	typedDesired, err := types.ObjectToTyped(asUnstructured(desired))
	if err != nil {
		return nil, nil, fmt.Errorf("error building typed value from config resource: %w", err)
	}
	version := fieldpath.APIVersion(asUnstructured(desired).GetAPIVersion())
	owners, err := decodeManagedFields(live, version)
	if err != nil {
		return nil, nil, fmt.Errorf("error calculating diff: error decoding managed fields: %w", err)
	}
	updater := merge.Updater{Converter: noopConverter{}}
	merged, _, err := updater.Apply(typedLive, typedDesired, version, owners, applyManager, true)
	if err != nil {
		return nil, nil, fmt.Errorf("error calculating diff: error while running updater.Apply: %w", err)
	}
	if merged == nil {
		return live, live, nil
	}
	return defaultBoth(withoutLastApplied(live), withoutLastApplied(untyped(merged)))
}

func (d *Differ) typesOf(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	if d.options.Types == nil {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	types, err := d.options.Types(kind)
	if err != nil {
		return nil, fmt.Errorf("unable to resolve parseableType for GroupVersionKind: %s: %w", kind, err)
	}
	return types, nil
}

func untyped(value *typed.TypedValue) object {
	o, _ := value.AsValue().Unstructured().(object)
	return o
}

// decodeManagedFields parses an object's managedFields. Argo CD's own Apply entry is keyed by its manager's
// name, so that the merge finds it. The other entries are keyed by their index.
func decodeManagedFields(live object, version fieldpath.APIVersion) (fieldpath.ManagedFields, error) {
	owners := fieldpath.ManagedFields{}
	for i, entry := range asUnstructured(live).GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		applied := entry.Operation == metav1.ManagedFieldsOperationApply
		name := fmt.Sprint(i)
		if applied && entry.Manager == applyManager && entry.Subresource == "" {
			name = applyManager
		}
		owners[name] = fieldpath.NewVersionedSet(fields, version, applied)
	}
	return owners, nil
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes()))
}

// fieldsOwnedBy returns the union of the fields whose manager matches.
func fieldsOwnedBy(live object, matches func(manager string) bool) (*fieldpath.Set, error) {
	owned := fieldpath.NewSet()
	for _, entry := range asUnstructured(live).GetManagedFields() {
		if !matches(entry.Manager) {
			continue
		}
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		owned = owned.Union(fields)
	}
	return owned, nil
}

// noopConverter converts nothing, because every manager's fields are treated as being in the manifest's API
// version.
type noopConverter struct{}

func (noopConverter) Convert(value *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return value, nil
}

func (noopConverter) IsMissingVersionError(error) bool { return false }
