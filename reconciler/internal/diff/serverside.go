package diff

import (
	"fmt"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// serverSide asks the server what an apply would do. Ignored fields are sent
// too, since the manifest may be invalid without them, and dropped afterwards.
func (d *Differ) serverSide(desired, live object) (current, predicted object, err error) {
	desired, live = d.tidy(desired), d.tidy(live)
	manifest := wrap(desired)
	resource := manifest.GetKind() + "/" + manifest.GetName()
	answer, err := d.options.DryRun(manifest.DeepCopy())
	if err != nil {
		return nil, nil, fmt.Errorf("error running server side apply in dryrun mode for resource %s: %w", resource, err)
	}
	predicted = answer.Object
	if !d.options.IncludeMutationWebhook {
		if predicted, err = d.undoMutations(predicted, live); err != nil {
			return nil, nil, fmt.Errorf("error removing non config mutations for resource %s: %w", resource, err)
		}
	}
	strip := func(o object) object {
		return withoutLastApplied(withoutBookkeeping(d.normalize(o), "managedFields", "resourceVersion"))
	}
	return strip(live), strip(canonical(predicted)), nil
}

func withoutBookkeeping(o object, fields ...string) object {
	for _, field := range fields {
		o = without(o, "metadata", field)
	}
	return o
}

// undoMutations returns the live object with only those of the predicted
// changes that are removals, or are to fields that Argo CD would own.
func (d *Differ) undoMutations(predicted, live object) (object, error) {
	ours, err := fieldsOwnedBy(predicted, func(manager string) bool { return manager == applyManager })
	if err != nil {
		return nil, fmt.Errorf("error building managedFields set: %w", err)
	}
	if ours.Empty() {
		return nil, fmt.Errorf("no managed fields found for manager: %s", applyManager)
	}
	kind := kindOf(predicted)
	types, err := d.typesOf(kind)
	if err != nil {
		return nil, err
	}
	after, err := types.ObjectToTyped(wrap(predicted))
	if err != nil {
		return nil, fmt.Errorf("error converting predicted live state from unstructured to %s: %w", kind, err)
	}
	before, err := types.ObjectToTyped(wrap(live))
	if err != nil {
		return nil, fmt.Errorf("error converting live state from unstructured to %s: %w", kind, err)
	}
	all, err := after.ToFieldSet()
	if err != nil {
		return nil, err
	}
	changes, err := before.Compare(after)
	if err != nil {
		return nil, err
	}
	merged, err := before.Merge(after.RemoveItems(foreignFields(all, ours)))
	if err != nil {
		return nil, fmt.Errorf("error applying predicted live to live state: %w", err)
	}
	return untyped(merged.RemoveItems(changes.Removed)), nil
}

// foreignFields are those that can be cut out without losing one of ours or a list item's identity.
func foreignFields(all, ours *fieldpath.Set) *fieldpath.Set {
	foreign := fieldpath.NewSet()
	for path := range all.Difference(ours).All() {
		beneath := ours
		for _, step := range path {
			beneath = beneath.WithPrefix(step)
		}
		if beneath.Empty() && !identifiesItem(path) {
			foreign.Insert(path)
		}
	}
	return foreign
}

// identifiesItem says whether a path ends in part of a key, as a port's defaulted protocol does.
func identifiesItem(path fieldpath.Path) bool {
	if len(path) < 2 {
		return false
	}
	item, name := path[len(path)-2].Key, path[len(path)-1].FieldName
	return item != nil && name != nil && slices.ContainsFunc(*item, func(key value.Field) bool { return key.Name == *name })
}
