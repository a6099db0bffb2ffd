package diff

import (
	"fmt"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// serverSide predicts an apply by a dry run on the API server. Ignored fields are sent too, because the
// manifest may be invalid without them, and are removed afterwards.
func (d *Differ) serverSide(desired, live object) (current, predicted object, err error) {
	desired, live = d.normalizeBuiltIn(desired), d.normalizeBuiltIn(live)
	manifest := asUnstructured(desired)
	resource := manifest.GetKind() + "/" + manifest.GetName()
	response, err := d.options.DryRun(manifest.DeepCopy())
	if err != nil {
		return nil, nil, fmt.Errorf("error running server side apply in dryrun mode for resource %s: %w", resource, err)
	}
	predicted = response.Object
	if !d.options.IncludeMutationWebhook {
		if predicted, err = d.removeWebhookMutations(predicted, live); err != nil {
			return nil, nil, fmt.Errorf("error removing non config mutations for resource %s: %w", resource, err)
		}
	}
	strip := func(o object) object {
		return withoutLastApplied(withoutMetadataFields(d.normalize(o), "managedFields", "resourceVersion"))
	}
	return strip(live), strip(canonicalize(predicted)), nil
}

func withoutMetadataFields(o object, fields ...string) object {
	for _, field := range fields {
		o = without(o, "metadata", field)
	}
	return o
}

// removeWebhookMutations reverts what a dry run added or changed in fields that Argo CD would not own. Those
// changes come from admission, not from the manifest.
func (d *Differ) removeWebhookMutations(predicted, live object) (object, error) {
	owned, err := fieldsOwnedBy(predicted, func(manager string) bool { return manager == applyManager })
	if err != nil {
		return nil, fmt.Errorf("error building managedFields set: %w", err)
	}
	if owned.Empty() {
		return nil, fmt.Errorf("no managed fields found for manager: %s", applyManager)
	}
	types, err := d.typesOf(kindOf(predicted))
	if err != nil {
		return nil, err
	}
	before, after, changes, err := compareTyped(types, live, predicted)
	if err != nil {
		return nil, err
	}
	overwritten := before.ExtractItems(notOwned(changes.Modified, owned).Leaves(), typed.WithAppendKeyFields())
	reverted := after.RemoveItems(notOwned(changes.Added, owned))
	if !overwritten.AsValue().IsNull() {
		if reverted, err = reverted.Merge(overwritten); err != nil {
			return nil, err
		}
	}
	return untyped(reverted), nil
}

// notOwned returns the paths that are neither in owned nor a prefix of a path in owned.
func notOwned(paths, owned *fieldpath.Set) *fieldpath.Set {
	needed := fieldpath.NewSet()
	for path := range owned.All() {
		for depth, step := range path {
			needed.Insert(path[:depth+1])
			if step.Key == nil {
				continue
			}
			// Keep the key fields of a list item even if they were defaulted, like a port's protocol.
			for _, key := range *step.Key {
				needed.Insert(append(path[:depth+1].Copy(), fieldpath.FieldNameElement(key.Name)))
			}
		}
	}
	return paths.Difference(needed)
}
