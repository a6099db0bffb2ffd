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

// granularity says how the parts of a value are owned.
type granularity int

const (
	unknownGranularity granularity = iota // depends on the value, as for a RawExtension
	atomicValue                           // as a whole: a scalar, or anything that the schema marks atomic
	byField                               // a struct, field by field
	byMapKey                              // a map, key by key
	byListItem                            // a list, item by item
)

// layout combines a Go type with its schema. It is computed once, so that a typedDiff needs no schema
// lookups.
type layout struct {
	granularity granularity
	fields      []field        // the fields of a struct
	item        func() *layout // the items of a map or list; lazy, because types may be recursive
	keys        []field        // the key fields of a list's items; empty for a set of scalars
}

type field struct {
	*value.FieldCacheEntry
	index  []int // for FieldByIndex, which is faster than the cache entry's own lookup
	layout func() *layout
}

// valueIn returns the field's value in a struct. If the struct is absent (the zero Value), so is the result.
func (f field) valueIn(parent reflect.Value) reflect.Value {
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

func newLayout(t reflect.Type, types *schema.Schema, ref schema.TypeRef) func() *layout {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return sync.OnceValue(func() *layout {
		switch atom, _ := types.Resolve(ref); {
		case atom.Scalar != nil && (encodesAsScalar(t) || atom.List == nil && atom.Map == nil):
			return &layout{granularity: atomicValue}
		case atom.Scalar != nil || (atom.List == nil) == (atom.Map == nil) || value.TypeReflectEntryOf(t).CanConvertToUnstructured():
			return &layout{}
		case atom.List != nil:
			return newListLayout(t, types, atom.List)
		default:
			return newMapLayout(t, types, atom.Map)
		}
	})
}

func encodesAsScalar(t reflect.Type) bool {
	return t == reflect.TypeFor[resource.Quantity]() || t == reflect.TypeFor[intstr.IntOrString]() || t == reflect.TypeFor[metav1.Time]()
}

func newMapLayout(t reflect.Type, types *schema.Schema, m *schema.Map) *layout {
	switch {
	case m.ElementRelationship == schema.Atomic:
		return &layout{granularity: atomicValue}
	case t.Kind() == reflect.Map && len(m.Fields) == 0:
		return &layout{granularity: byMapKey, item: newLayout(t.Elem(), types, m.ElementType)}
	case t.Kind() != reflect.Struct:
		return &layout{}
	}
	l, byName := &layout{granularity: byField}, map[string]reflect.StructField{}
	collectFields(byName, t, nil)
	for _, entry := range value.TypeReflectEntryOf(t).OrderedFields() {
		found, ok := byName[entry.JsonName]
		if !ok {
			return &layout{}
		}
		described, _ := m.FindField(entry.JsonName)
		l.fields = append(l.fields, field{entry, found.Index, newLayout(found.Type, types, described.Type)})
	}
	return l
}

// collectFields indexes the fields of a struct, including those of inlined structs, by their JSON names.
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

func newListLayout(t reflect.Type, types *schema.Schema, list *schema.List) *layout {
	switch {
	case list.ElementRelationship == schema.Atomic:
		return &layout{granularity: atomicValue}
	case list.ElementRelationship != schema.Associative || t.Kind() != reflect.Slice:
		return &layout{}
	}
	l := &layout{granularity: byListItem, item: newLayout(t.Elem(), types, list.ElementType)}
	// An item can be atomic and still have keys, as an owner reference does.
	for _, f := range newMapLayout(t.Elem(), types, &schema.Map{}).fields {
		if slices.Contains(list.Keys, f.JsonName) {
			l.keys = append(l.keys, f)
		}
	}
	if len(l.keys) != len(list.Keys) {
		return &layout{}
	}
	return l
}
