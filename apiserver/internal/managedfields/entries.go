// Package managedfields maintains metadata.managedFields, using virtual time.
//
// During a write, the entries are passed alongside the object instead of inside it. Their field sets are
// large and mostly identical between objects, so each set is parsed once and then shared.
package managedfields

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Entries is the value of metadata.managedFields. It is never changed in place.
type Entries = []metav1.ManagedFieldsEntry

// fieldSet is one set of fields in three forms: encoded, parsed, and as an unstructured tree.
type fieldSet struct {
	encoded *metav1.FieldsV1
	set     func() (*fieldpath.Set, error)
	tree    func() map[string]any
}

// fieldSetsByJSON caches recently used field sets by their JSON.
var fieldSetsByJSON = lru.New[string, *fieldSet](2048)

// intern returns the shared fieldSet for the given JSON. The argument set is the parsed JSON, or nil if it
// has not been parsed yet.
func intern(data []byte, set *fieldpath.Set) *fieldSet {
	key := string(data)
	if found, ok := fieldSetsByJSON.Get(key); ok {
		return found
	}
	f := &fieldSet{encoded: metav1.NewFieldsV1(key)}
	f.set = sync.OnceValues(func() (*fieldpath.Set, error) {
		if set != nil {
			return set, nil
		}
		parsed := &fieldpath.Set{}
		return parsed, parsed.FromJSON(f.encoded.GetRawReader())
	})
	f.tree = sync.OnceValue(func() (tree map[string]any) {
		_ = json.Unmarshal(f.encoded.GetRawBytes(), &tree) // only sets that parsed successfully are attached to objects
		return tree
	})
	fieldSetsByJSON.Put(key, f, 1)
	return f
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldSet {
	return intern(entry.FieldsV1.GetRawBytes(), nil)
}

// Of returns an object's entries.
func Of(object metav1.Object) Entries {
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object.GetManagedFields()
	}
	metadata, _ := u.Object["metadata"].(map[string]any)
	items, ok := metadata["managedFields"].([]any)
	if !ok {
		return nil
	}
	entries := make(Entries, len(items))
	for i, item := range items {
		content, _ := item.(map[string]any)
		entries[i] = decodeEntry(content)
	}
	return entries
}

func decodeEntry(content map[string]any) metav1.ManagedFieldsEntry {
	text := func(key string) string {
		s, _ := content[key].(string)
		return s
	}
	entry := metav1.ManagedFieldsEntry{
		Manager: text("manager"), Operation: metav1.ManagedFieldsOperationType(text("operation")),
		APIVersion: text("apiVersion"), FieldsType: text("fieldsType"), Subresource: text("subresource"),
	}
	if at, err := time.Parse(time.RFC3339, text("time")); err == nil {
		entry.Time = &metav1.Time{Time: at}
	}
	if tree := content["fieldsV1"]; tree != nil {
		entry.FieldsV1 = encodeTree(tree)
	}
	return entry
}

// fieldSetsByTree caches field sets by the address of their tree. A tree is never modified.
var fieldSetsByTree = lru.New[unsafe.Pointer, *fieldSet](2048)

// encodeTree returns the encoded form of an unstructured field set, or nil if the tree cannot be encoded as
// JSON.
func encodeTree(tree any) *metav1.FieldsV1 {
	content, _ := tree.(map[string]any)
	if found, ok := fieldSetsByTree.Get(reflect.ValueOf(content).UnsafePointer()); ok && shortcuts.Enabled() {
		return found.encoded
	}
	data, err := json.Marshal(tree)
	if err != nil {
		return nil
	}
	f := intern(data, nil)
	if shared := f.tree(); shared != nil {
		fieldSetsByTree.Put(reflect.ValueOf(shared).UnsafePointer(), f, 1)
	}
	return f.encoded
}

// Attach sets an object's managedFields. The field sets are shared with other objects.
func Attach(object metav1.Object, entries Entries) {
	u, ok := object.(*unstructured.Unstructured)
	if len(entries) == 0 {
		object.SetManagedFields(nil)
		return
	}
	if !ok {
		object.SetManagedFields(entries)
		return
	}
	items := make([]any, len(entries))
	for i, entry := range entries {
		items[i] = encodeEntry(entry)
	}
	if metadata, ok := u.Object["metadata"].(map[string]any); ok {
		metadata["managedFields"] = items
	}
}

func encodeEntry(entry metav1.ManagedFieldsEntry) map[string]any {
	content := map[string]any{
		"operation": string(entry.Operation), "apiVersion": entry.APIVersion,
		"fieldsType": entry.FieldsType, "fieldsV1": fieldsOf(entry).tree(),
	}
	if entry.Manager != "" {
		content["manager"] = entry.Manager
	}
	if entry.Time != nil {
		content["time"] = entry.Time.UTC().Format(time.RFC3339)
	}
	if entry.Subresource != "" {
		content["subresource"] = entry.Subresource
	}
	return content
}

// Same reports whether the same managers own the same fields. It ignores the entries' times.
func Same(a, b Entries) bool {
	if len(a) != len(b) {
		return false
	}
	for _, entry := range a {
		i := slices.IndexFunc(b, func(other metav1.ManagedFieldsEntry) bool { return sameOwner(entry, other) })
		if i < 0 || !sameFields(entry, b[i]) {
			return false
		}
	}
	return true
}

func sameOwner(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.APIVersion == b.APIVersion && a.Subresource == b.Subresource
}

func sameFields(a, b metav1.ManagedFieldsEntry) bool {
	if bytes.Equal(a.FieldsV1.GetRawBytes(), b.FieldsV1.GetRawBytes()) {
		return true
	}
	first, err := fieldsOf(a).set()
	if err != nil {
		return false
	}
	second, err := fieldsOf(b).set()
	return err == nil && first.Equals(second)
}

// sortEntries puts entries in the order in which Kubernetes lists them.
func sortEntries(entries Entries) {
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(
			cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a), seconds(b)), cmp.Compare(a.Manager, b.Manager),
			cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource),
		)
	})
}

func seconds(entry metav1.ManagedFieldsEntry) int64 {
	if entry.Time == nil {
		return 0
	}
	return entry.Time.Unix()
}
