package journal

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

const (
	keptValueLength = 200
	hidden          = `"(hidden)"`
)

// Field is one field that an update changed. From and To are JSON, truncated if they are long. They are empty
// if the field was absent.
type Field struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// String returns text such as "spec.replicas 5 → 2". For a map or a list it omits the values: "operation
// set".
func (f Field) String() string {
	const shown = 60
	switch whole := strings.IndexAny(cmp.Or(f.To, f.From), "{[") == 0; {
	case whole && f.From == "":
		return f.Path + " set"
	case whole && f.To == "":
		return f.Path + " removed"
	case whole:
		return f.Path + " changed"
	}
	return f.Path + " " + cut(cmp.Or(f.From, "(none)"), shown) + " → " + cut(cmp.Or(f.To, "(none)"), shown)
}

func (f Field) timestamp() bool {
	return strings.HasSuffix(f.Path, "Time") || strings.HasSuffix(f.Path, "At")
}

// isBookkeeping reports whether the field is one of those that rarely explain why an object was written.
func (f Field) bookkeeping() bool {
	return strings.HasPrefix(f.Path, "metadata.annotations") || strings.HasPrefix(f.Path, "status.resources") ||
		strings.HasSuffix(f.Path, "bservedGeneration")
}

// fieldsToStore limits the number and the length of the fields that an entry stores, and hides a Secret's
// values.
func abridge(fields []Field, of apiserver.Ref) []Field {
	fields = slices.Clone(fields[:min(len(fields), keptFields)])
	secret := of.Group == "" && of.Kind == "Secret"
	for i, field := range fields {
		// A Secret's annotations are hidden too, because last-applied-configuration contains its data.
		hide := secret && (strings.HasPrefix(field.Path, "data") || strings.HasPrefix(field.Path, "metadata.annotations"))
		for _, value := range []*string{&fields[i].From, &fields[i].To} {
			if hide && *value != "" {
				*value = hidden
			}
			*value = cut(*value, keptValueLength)
		}
	}
	return fields
}

// Redacted returns the entry with hide applied to its note and its field values. Truncated values are
// dropped, because hide would not recognize part of a secret.
func (e Entry) Redacted(hide func(string) string) Entry {
	e.Note, e.Fields = hide(e.Note), slices.Clone(e.Fields)
	for i := range e.Fields {
		for _, value := range []*string{&e.Fields[i].From, &e.Fields[i].To} {
			if *value = hide(*value); strings.HasSuffix(*value, "…") {
				*value = (*value)[:1] + "…"
			}
		}
	}
	return e
}

func cut(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + "…"
}

// changedFields returns the fields that differ between two versions of an object, by their JSON paths. It
// uses reflection instead of encoding the objects, because it runs on every write and the versions share most
// of their memory.
func changedFields(old, object apiserver.Object) []Field {
	var w walker
	w.compare(contentOf(old), contentOf(object))
	return w.fields
}

func contentOf(object apiserver.Object) reflect.Value {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return reflect.ValueOf(custom.Object)
	}
	return reflect.ValueOf(object)
}

// differ walks two versions of an object, and collects the fields that differ.
type walker struct {
	path   []byte
	fields []Field
}

func (w *walker) compare(a, b reflect.Value) {
	a, b = indirect(a), indirect(b)
	switch {
	case !a.IsValid() && !b.IsValid():
	case !a.IsValid() || !b.IsValid() || a.Type() != b.Type():
		w.report(a, b)
	case a.Kind() == reflect.Struct:
		w.compareStructs(a, b)
	case a.Kind() == reflect.Map:
		w.compareMaps(a, b)
	case a.Kind() == reflect.Slice:
		w.compareSlices(a, b)
	case !a.Equal(b):
		w.report(a, b)
	}
}

func (w *walker) compareStructs(a, b reflect.Value) {
	if a.CanAddr() && b.CanAddr() && a.Addr().UnsafePointer() == b.Addr().UnsafePointer() {
		return
	}
	names := jsonNames(a.Type())
	if names == nil {
		if !sameInstant(a, b) && !reflect.DeepEqual(a.Interface(), b.Interface()) {
			w.report(a, b)
		}
		return
	}
	for i, name := range names {
		if first, second := a.Field(i), b.Field(i); name != "-" && !plainlySame(first, second) {
			w.descend(name, first, second)
		}
	}
}

// identicalFast reports whether a and b are equal strings or the same memory, as most fields of a typed
// object are. False means "unknown".
func plainlySame(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Pointer, reflect.Map:
		return a.UnsafePointer() == b.UnsafePointer()
	case reflect.Slice:
		return a.Len() == b.Len() && a.UnsafePointer() == b.UnsafePointer()
	}
	return false
}

func sameInstant(a, b reflect.Value) bool {
	first, ok := reflect.TypeAssert[metav1.Time](a)
	second, _ := reflect.TypeAssert[metav1.Time](b)
	return ok && first.Equal(&second)
}

func (w *walker) compareMaps(a, b reflect.Value) {
	if a.UnsafePointer() == b.UnsafePointer() {
		return
	}
	if content, ok := reflect.TypeAssert[map[string]any](a); ok {
		w.compareContent(content, b.Interface().(map[string]any))
		return
	}
	keys := a.MapKeys()
	for _, key := range b.MapKeys() {
		if !a.MapIndex(key).IsValid() {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(x, y reflect.Value) int { return strings.Compare(x.String(), y.String()) })
	for _, key := range keys {
		w.descend(key.String(), a.MapIndex(key), b.MapIndex(key))
	}
}

func (w *walker) compareSlices(a, b reflect.Value) {
	switch {
	case a.Len() == b.Len() && (a.Len() == 0 || a.UnsafePointer() == b.UnsafePointer()):
	case a.Len() != b.Len() || a.Type().Elem().Kind() == reflect.Uint8:
		w.report(a, b)
	default:
		parent := len(w.path)
		for i := range a.Len() {
			w.path = append(strconv.AppendInt(append(w.path[:parent], '['), int64(i), 10), ']')
			w.compare(a.Index(i), b.Index(i))
		}
		w.path = w.path[:parent]
	}
}

// descend compares the values of one field or map key. An empty name means an inlined struct.
func (w *walker) descend(name string, a, b reflect.Value) {
	if name == "resourceVersion" || (string(w.path) == "metadata" && (name == "managedFields" || name == "generation")) {
		return
	}
	parent := len(w.path)
	if parent > 0 && name != "" {
		w.path = append(w.path, '.')
	}
	w.path = append(w.path, name...)
	w.compare(a, b)
	w.path = w.path[:parent]
}

func (w *walker) report(a, b reflect.Value) {
	if from, to := encode(a), encode(b); from != to {
		w.fields = append(w.fields, Field{Path: string(w.path), From: from, To: to})
	}
}

func encode(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	data, _ := json.Marshal(v.Interface()) // every stored object can be encoded
	if string(data) == "null" {
		return ""
	}
	return string(data)
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

var namesByType sync.Map // reflect.Type to []string

// jsonNames returns the JSON name of each field of a struct. It returns nil for a type that has its own
// MarshalJSON, such as a time or a quantity.
func jsonNames(t reflect.Type) []string {
	if names, ok := namesByType.Load(t); ok {
		return names.([]string)
	}
	var names []string
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.IsExported() {
				name = "-"
			}
			names = append(names, name)
		}
	}
	namesByType.Store(t, names)
	return names
}
