package managedfields

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxUpdaters is how many Update entries Kubernetes keeps before it merges the oldest.
const maxUpdaters = 10

// unowned are the fields that no manager can own.
var unowned = func() *fieldpath.Set {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"))
	for _, name := range []string{"name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "managedFields", "resourceVersion"} {
		set.Insert(fieldpath.MakePathOrDie("metadata", name))
	}
	return set
}()

// canUpdateFast reports whether a write needs no conversion between versions and no merging of old entries.
// That is true of nearly all writes by controllers.
func (t Tracker) canUpdateFast(w Write) bool {
	if !shortcuts.Enabled() {
		return false
	}
	version := t.Kind.GroupVersion().String()
	for _, entry := range w.LiveEntries {
		if entry.APIVersion != version {
			return false
		}
	}
	untracked := len(w.LiveEntries) == 0 && w.Live.GetUID() != ""
	return !untracked && len(w.LiveEntries) < maxUpdaters
}

// updateFast is the fast path of updateWithFieldManager, and gives the same result. It compares only the
// parts of the objects that differ, and encodes only the entries that change.
func (t Tracker) updateFast(w Write) (Entries, error) {
	kind, err := t.Types.Type(t.Kind)
	if err != nil {
		return nil, err
	}
	writer := t.entryOf(w)
	index := slices.IndexFunc(w.LiveEntries, func(entry metav1.ManagedFieldsEntry) bool { return sameOwner(entry, writer) })
	result, ok := t.assignOwnershipCached(w, kind, index)
	if !ok {
		written, removed, err := compare(kind, w.Live, w.Object)
		if err != nil {
			return nil, err
		}
		if result, err = t.assignOwnership(w.LiveEntries, index, written, removed); err != nil {
			return nil, err
		}
	}
	if result.unchanged {
		return w.LiveEntries, nil
	}
	entries := make(Entries, 0, len(w.LiveEntries)+1)
	for i, entry := range w.LiveEntries {
		if entry.FieldsV1 = result.kept[i]; entry.FieldsV1 != nil {
			entries = append(entries, entry)
		}
	}
	if writer.FieldsV1 = result.gained; writer.FieldsV1 != nil {
		writer.Time = entryTime(w.Now)
		entries = append(entries, writer)
	}
	sortEntries(entries)
	return slices.Clip(entries), nil
}

// entryOf returns the entry of a write's manager, without its time and its fields.
func (t Tracker) entryOf(w Write) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: w.Manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: t.Kind.GroupVersion().String(),
		FieldsType: "FieldsV1", Subresource: t.Subresource,
	}
}

// ownershipResult says who owns which fields after a write. A nil field set means no fields.
type ownershipResult struct {
	unchanged bool
	kept      []*metav1.FieldsV1 // what each existing entry keeps
	gained    *metav1.FieldsV1   // what the writer owns, in a new entry
}

// assignOwnership gives the written fields to the writer, and takes the written and removed fields from all
// other entries. The argument writer is the index of the writer's entry, or -1.
func (t Tracker) assignOwnership(liveEntries Entries, writer int, written, removed *fieldpath.Set) (ownershipResult, error) {
	if filter := t.Ignored[fieldpath.APIVersion(t.Kind.GroupVersion().String())]; filter != nil {
		written, removed = filter.Filter(written), filter.Filter(removed)
	}
	if written = written.Difference(unowned); written.Empty() && removed.Empty() {
		return ownershipResult{unchanged: true}, nil
	}
	result := ownershipResult{kept: make([]*metav1.FieldsV1, len(liveEntries))}
	lost, gained := written.Union(removed), written
	for i, entry := range liveEntries {
		had, err := fieldsOf(entry).set()
		switch {
		case err != nil:
		case i == writer && !written.Empty():
			gained = had.Difference(removed).Union(written)
		case had.Intersection(lost).Empty():
			result.kept[i] = entry.FieldsV1
		default:
			result.kept[i], err = encode(had.Difference(lost))
		}
		if err != nil {
			return ownershipResult{}, err
		}
	}
	var err error
	result.gained, err = encode(gained)
	return result, err
}

// encode returns the shared encoding of a field set, or nil if the set is empty.
func encode(set *fieldpath.Set) (*metav1.FieldsV1, error) {
	if set.Empty() {
		return nil, nil
	}
	data, err := set.ToJSON()
	if err != nil {
		return nil, err
	}
	return intern(data, set).encoded, nil
}

// compare returns the fields that a write sets or changes, and those that it removes.
func compare(kind typed.ParseableType, live, object Object) (written, removed *fieldpath.Set, err error) {
	before, after, err := differences(live, object)
	if err != nil {
		return nil, nil, err
	}
	comparison, err := typed.AsTypedUnvalidated(before, kind.Schema, kind.TypeRef).
		Compare(typed.AsTypedUnvalidated(after, kind.Schema, kind.TypeRef))
	if err != nil {
		return nil, nil, err
	}
	return comparison.Modified.Union(comparison.Added), comparison.Removed, nil
}

// differences returns copies of two objects without the fields, in their first two levels, that are equal in
// both.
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
