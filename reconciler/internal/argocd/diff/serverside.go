package diff

import (
	"fmt"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// serverSide predicts an apply by a dry run on the API server. Ignored fields are sent too, because the
// manifest may be invalid without them, and are removed afterwards.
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

// removeWebhookMutations reverts what a dry run added or changed in fields that Argo CD would not own. Those
// changes come from admission, not from the manifest.
func (d *Differ) undoMutations(predicted, live object) (object, error) {
	ours, err := fieldsOwnedBy(predicted, func(manager string) bool { return manager == applyManager })
	if err != nil {
		return nil, fmt.Errorf("error building managedFields set: %w", err)
	}
	if ours.Empty() {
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
	overwritten := before.ExtractItems(foreign(changes.Modified, ours).Leaves(), typed.WithAppendKeyFields())
	undone := after.RemoveItems(foreign(changes.Added, ours))
	if !overwritten.AsValue().IsNull() {
		if undone, err = undone.Merge(overwritten); err != nil {
			return nil, err
		}
	}
	return untyped(undone), nil
}

// notOwned returns the paths that are neither in owned nor a prefix of a path in owned.
func foreign(paths, ours *fieldpath.Set) *fieldpath.Set {
	needed := fieldpath.NewSet()
	for path := range ours.All() {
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
