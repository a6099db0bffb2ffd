package journal

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// changedFields returns the fields that differ between two versions of an object, by their JSON paths. It
// uses reflection instead of encoding the objects, because it runs on every write and the versions share most
// of their memory.
func changedFields(old, object apiserver.Object) []Field {
	d := differs.Get().(*differ)
	defer differs.Put(d)
	*d = differ{path: d.path[:0], fields: d.fields[:0], fast: shortcuts.Enabled()}
	d.compare(contentOf(old), contentOf(object))
	return append([]Field(nil), d.fields...)
}

// differs reuses the buffers of differs.
var differs = sync.Pool{New: func() any { return new(differ) }}

func contentOf(object apiserver.Object) reflect.Value {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return reflect.ValueOf(custom.Object)
	}
	return reflect.ValueOf(object)
}

// differ walks two versions of an object, and collects the fields that differ.
type differ struct {
	path   []byte
	fields []Field
	// fast skips the parts that the two versions share in memory, which cannot differ.
	fast bool
}

func (d *differ) compare(a, b reflect.Value) {
	a, b = indirect(a), indirect(b)
	switch {
	case !a.IsValid() && !b.IsValid():
	case !a.IsValid() || !b.IsValid() || a.Type() != b.Type():
		d.report(a, b)
	case a.Kind() == reflect.Struct:
		d.compareStructs(a, b)
	case a.Kind() == reflect.Map:
		d.compareMaps(a, b)
	case a.Kind() == reflect.Slice:
		d.compareSlices(a, b)
	case !a.Equal(b):
		d.report(a, b)
	}
}

func (d *differ) compareStructs(a, b reflect.Value) {
	if d.fast && shortcuts.Identical(a, b) {
		return
	}
	names := jsonNames(a.Type())
	if names == nil {
		if !sameInstant(a, b) && !reflect.DeepEqual(a.Interface(), b.Interface()) {
			d.report(a, b)
		}
		return
	}
	for i, name := range names {
		if first, second := a.Field(i), b.Field(i); name != "-" && name != "resourceVersion" && !(d.fast && shortcuts.Identical(first, second)) {
			d.descend(name, first, second)
		}
	}
}

func sameInstant(a, b reflect.Value) bool {
	first, ok := reflect.TypeAssert[metav1.Time](a)
	second, _ := reflect.TypeAssert[metav1.Time](b)
	return ok && first.Equal(&second)
}

func (d *differ) compareMaps(a, b reflect.Value) {
	if d.fast && a.UnsafePointer() == b.UnsafePointer() {
		return
	}
	if content, ok := reflect.TypeAssert[map[string]any](a); ok && d.fast {
		d.compareUnstructuredFast(content, b.Interface().(map[string]any))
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
		d.descend(key.String(), a.MapIndex(key), b.MapIndex(key))
	}
}

func (d *differ) compareSlices(a, b reflect.Value) {
	switch {
	case a.Len() == b.Len() && (a.Len() == 0 || d.fast && a.UnsafePointer() == b.UnsafePointer()):
	case d.fast && a.Type() == reflect.TypeFor[[]any]():
		d.compareListsFast(a.Interface().([]any), b.Interface().([]any))
	case a.Len() != b.Len() || a.Type().Elem().Kind() == reflect.Uint8:
		d.report(a, b)
	default:
		parent := len(d.path)
		for i := range a.Len() {
			d.path = append(strconv.AppendInt(append(d.path[:parent], '['), int64(i), 10), ']')
			d.compare(a.Index(i), b.Index(i))
		}
		d.path = d.path[:parent]
	}
}

// descend compares the values of one field or map key. An empty name means an inlined struct.
func (d *differ) descend(name string, a, b reflect.Value) {
	if d.changesWithEveryWrite(name) {
		return
	}
	parent := len(d.path)
	if parent > 0 && name != "" {
		d.path = append(d.path, '.')
	}
	d.path = append(d.path, name...)
	d.compare(a, b)
	d.path = d.path[:parent]
}

// changesWithEveryWrite reports whether a key at the current path is one that the API server maintains, or a
// status's copy of a resourceVersion. A key of the same name elsewhere, as in a ConfigMap's data, is a user's.
func (d *differ) changesWithEveryWrite(name string) bool {
	switch name {
	case "resourceVersion":
		return string(d.path) == "metadata" || bytes.HasPrefix(d.path, []byte("status"))
	case "managedFields", "generation":
		return string(d.path) == "metadata"
	}
	return false
}

func (d *differ) report(a, b reflect.Value) {
	if from, to := encode(a), encode(b); from != to {
		d.fields = append(d.fields, Field{Path: string(d.path), From: from, To: to})
	}
}

func encode(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	if v.CanAddr() {
		v = v.Addr() // saves the encoder a copy of the value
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
