package owners

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// maxUpdaters is how many managers Kubernetes lists before it merges the oldest.
const maxUpdaters = 10

// unowned are the fields that no manager can own.
var unowned = func() *fieldpath.Set {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"))
	for _, name := range []string{"name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "managedFields", "resourceVersion"} {
		set.Insert(fieldpath.MakePathOrDie("metadata", name))
	}
	return set
}()

// routine reports whether a write needs no conversion between versions and no
// merging of managers, which is true of nearly all that controllers write.
func (t Tracker) routine(w Write) bool {
	version := t.Kind.GroupVersion().String()
	for _, entry := range w.Owners {
		if entry.APIVersion != version {
			return false
		}
	}
	untracked := len(w.Owners) == 0 && w.Live.GetUID() != ""
	return !untracked && len(w.Owners) < maxUpdaters
}

// updateRoutinely gives what updateInFull would, for a fraction of the work: it
// compares only the parts that differ, and encodes only the entries that change.
func (t Tracker) updateRoutinely(w Write) (Entries, error) {
	written, removed, err := t.compare(w.Live, w.Object)
	if err != nil {
		return nil, err
	}
	if written.Empty() && removed.Empty() {
		return w.Owners, nil
	}
	writer := metav1.ManagedFieldsEntry{
		Manager: w.Manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: t.Kind.GroupVersion().String(),
		Time: stamp(w.Now), FieldsType: "FieldsV1", Subresource: t.Subresource,
	}
	lost, gained := written.Union(removed), written
	entries := make(Entries, 0, len(w.Owners)+1)
	for _, entry := range w.Owners {
		had, err := fieldsOf(entry).set()
		switch {
		case err != nil:
			return nil, err
		case sameOwner(entry, writer) && !written.Empty():
			gained = had.Difference(removed).Union(written)
		case had.Intersection(lost).Empty():
			entries = append(entries, entry)
		default:
			if entries, err = appendOwner(entries, entry, had.Difference(lost)); err != nil {
				return nil, err
			}
		}
	}
	entries, err = appendOwner(entries, writer, gained)
	sortEntries(entries)
	return entries, err
}

// appendOwner adds an entry that owns set, unless that is nothing.
func appendOwner(entries Entries, entry metav1.ManagedFieldsEntry, set *fieldpath.Set) (Entries, error) {
	if set.Empty() {
		return entries, nil
	}
	data, err := set.ToJSON()
	if err != nil {
		return nil, err
	}
	entry.FieldsV1 = intern(data, set).encoded
	return append(entries, entry), nil
}

// compare returns the fields that a write sets or changes, and those that it removes.
func (t Tracker) compare(live, object Object) (written, removed *fieldpath.Set, err error) {
	kind, err := t.Types.Type(t.Kind)
	if err != nil {
		return nil, nil, err
	}
	before, after, err := differences(live, object)
	if err != nil {
		return nil, nil, err
	}
	comparison, err := typed.AsTypedUnvalidated(before, kind.Schema, kind.TypeRef).
		Compare(typed.AsTypedUnvalidated(after, kind.Schema, kind.TypeRef))
	if err != nil {
		return nil, nil, err
	}
	comparison = comparison.FilterFields(t.Ignored[fieldpath.APIVersion(t.Kind.GroupVersion().String())])
	return comparison.Modified.Union(comparison.Added).Difference(unowned), comparison.Removed, nil
}

// differences returns two objects without what they have in common in their first two levels.
func differences(a, b Object) (value.Value, value.Value, error) {
	if first, ok := a.(*unstructured.Unstructured); ok {
		before, after := mapDifferences(first.Object, b.(*unstructured.Unstructured).Object, 2)
		return value.NewValueInterface(before), value.NewValueInterface(after), nil
	}
	first, second := reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem()
	before, after := reflect.New(first.Type()), reflect.New(first.Type())
	for i := range first.NumField() {
		if first.Field(i).Kind() != reflect.Struct || !first.Field(i).Type().Field(0).IsExported() || isTime(first.Field(i)) {
			copyIfDifferent(before.Elem(), after.Elem(), first, second, i)
			continue
		}
		for j := range first.Field(i).NumField() {
			copyIfDifferent(before.Elem().Field(i), after.Elem().Field(i), first.Field(i), second.Field(i), j)
		}
	}
	beforeValue, err := value.NewValueReflect(before.Interface())
	if err != nil {
		return nil, nil, err
	}
	afterValue, err := value.NewValueReflect(after.Interface())
	return beforeValue, afterValue, err
}

func isTime(v reflect.Value) bool {
	return v.Type() == reflect.TypeFor[metav1.Time]() || v.Type() == reflect.TypeFor[metav1.MicroTime]()
}

func copyIfDifferent(toA, toB, a, b reflect.Value, field int) {
	a, b = a.Field(field), b.Field(field)
	if !reflect.DeepEqual(a.Addr().Interface(), b.Addr().Interface()) {
		toA.Field(field).Set(a)
		toB.Field(field).Set(b)
	}
}

func mapDifferences(a, b map[string]any, depth int) (map[string]any, map[string]any) {
	before, after := map[string]any{}, map[string]any{}
	for key, first := range a {
		second, kept := b[key]
		firstMap, _ := first.(map[string]any)
		secondMap, _ := second.(map[string]any)
		switch {
		case !kept:
			before[key] = first
		case depth > 1 && firstMap != nil && secondMap != nil:
			before[key], after[key] = mapDifferences(firstMap, secondMap, depth-1)
		case !reflect.DeepEqual(first, second):
			before[key], after[key] = first, second
		}
	}
	for key, second := range b {
		if _, had := a[key]; !had {
			after[key] = second
		}
	}
	return before, after
}
