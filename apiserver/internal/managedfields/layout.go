package managedfields

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// form is how the parts of a value are owned.
type form int

const (
	irregular  form = iota // it depends on the value, as for a RawExtension
	whole                  // a scalar, or anything that the schema calls atomic
	record                 // a struct, field by field
	dictionary             // a map, key by key
	keyed                  // a list, item by item
)

// layout is a Go type matched with its schema, once, so that a walk looks nothing up.
type layout struct {
	form   form
	fields []field        // of a record
	item   func() *layout // of a dictionary or a keyed list; lazy, since types may recur
	keys   []field        // what tells a keyed list's items apart; none for a set of scalars
}

type field struct {
	*value.FieldCacheEntry
	index  []int // a shorter way to it than the entry's own
	layout func() *layout
}

// in returns the field of a struct. Both may be absent, which is the zero Value.
func (f field) in(parent reflect.Value) reflect.Value {
	if !parent.IsValid() {
		return parent
	}
	return parent.FieldByIndex(f.index)
}

func (f field) unlessOmitted(v reflect.Value) reflect.Value {
	if v.IsValid() && f.CanOmit(v) {
		return reflect.Value{}
	}
	return v
}

func layOut(t reflect.Type, types *schema.Schema, ref schema.TypeRef) func() *layout {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return sync.OnceValue(func() *layout {
		switch atom, _ := types.Resolve(ref); {
		case atom.Scalar != nil && (encodesAsScalar(t) || atom.List == nil && atom.Map == nil):
			return &layout{form: whole}
		case atom.Scalar != nil || (atom.List == nil) == (atom.Map == nil) || value.TypeReflectEntryOf(t).CanConvertToUnstructured():
			return &layout{}
		case atom.List != nil:
			return layOutList(t, types, atom.List)
		default:
			return layOutMap(t, types, atom.Map)
		}
	})
}

func encodesAsScalar(t reflect.Type) bool {
	return t == reflect.TypeFor[resource.Quantity]() || t == reflect.TypeFor[intstr.IntOrString]() || t == reflect.TypeFor[metav1.Time]()
}

func layOutMap(t reflect.Type, types *schema.Schema, m *schema.Map) *layout {
	switch {
	case m.ElementRelationship == schema.Atomic:
		return &layout{form: whole}
	case t.Kind() == reflect.Map && len(m.Fields) == 0:
		return &layout{form: dictionary, item: layOut(t.Elem(), types, m.ElementType)}
	case t.Kind() != reflect.Struct:
		return &layout{}
	}
	l, byName := &layout{form: record}, map[string]reflect.StructField{}
	collectFields(byName, t, nil)
	for _, entry := range value.TypeReflectEntryOf(t).OrderedFields() {
		found, ok := byName[entry.JsonName]
		if !ok {
			return &layout{}
		}
		described, _ := m.FindField(entry.JsonName)
		l.fields = append(l.fields, field{entry, found.Index, layOut(found.Type, types, described.Type)})
	}
	return l
}

// collectFields files a struct's fields, and those of the structs inlined in it, by their JSON names.
func collectFields(byName map[string]reflect.StructField, t reflect.Type, path []int) {
	for f := range t.Fields() {
		f.Index = slices.Concat(path, f.Index)
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			byName[name] = f
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			collectFields(byName, f.Type, f.Index)
		}
	}
}

func layOutList(t reflect.Type, types *schema.Schema, list *schema.List) *layout {
	switch {
	case list.ElementRelationship == schema.Atomic:
		return &layout{form: whole}
	case list.ElementRelationship != schema.Associative || t.Kind() != reflect.Slice:
		return &layout{}
	}
	l := &layout{form: keyed, item: layOut(t.Elem(), types, list.ElementType)}
	// An item may be owned whole, as an owner reference is, and still have keys.
	for _, f := range layOutMap(t.Elem(), types, &schema.Map{}).fields {
		if slices.Contains(list.Keys, f.JsonName) {
			l.keys = append(l.keys, f)
		}
	}
	if len(l.keys) != len(list.Keys) {
		return &layout{}
	}
	return l
}
