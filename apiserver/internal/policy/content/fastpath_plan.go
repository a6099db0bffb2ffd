package content

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// plan says how to read a Go type as JSON, with the result that Kubernetes' ToUnstructured has. It is made once for
// each type.
type plan struct {
	// convert is set for a type that is converted as soon as it is reached.
	convert func(reflect.Value) any

	kind   Kind
	item   *plan   // of a slice or a pointer
	fields []field // of a struct, sorted by name
	byName map[string]*field
}

// field is a field of a struct, or of a struct that it inlines.
type field struct {
	index   []int
	name    string
	omitted func(reflect.Value) bool
	plan    *plan
}

func (f *field) in(parent reflect.Value) (v reflect.Value, present bool) {
	v = parent.FieldByIndex(f.index)
	return v, !f.omitted(v)
}

func (p *plan) valueOf(v reflect.Value) Value {
	switch {
	case p.convert != nil:
		return Decoded(p.convert(v))
	case p.item != nil && v.IsNil():
		return Value{}
	case v.Kind() == reflect.Pointer:
		return p.item.valueOf(v.Elem())
	}
	return Value{typed: v, plan: p}
}

var plans sync.Map // from reflect.Type to *plan

// planOf returns the plan of a type, or nil if any part of the type is unusual, such as bytes or a float.
func planOf(t reflect.Type) *plan {
	cached, ok := plans.Load(t)
	if !ok {
		cached, _ = plans.LoadOrStore(t, newPlan(t, nil))
	}
	return cached.(*plan)
}

// newPlan takes the enclosing types too, in order to give up on a recursive one.
func newPlan(t reflect.Type, outer []reflect.Type) *plan {
	if slices.Contains(outer, t) {
		return nil
	}
	if entry := value.TypeReflectEntryOf(t); t == reflect.TypeFor[metav1.FieldsV1]() {
		return &plan{convert: decodeFieldSet}
	} else if t.Kind() != reflect.Pointer && entry.CanConvertToUnstructured() {
		return &plan{convert: func(v reflect.Value) any { return must(entry.ToUnstructured(v)) }}
	}
	switch outer = append(outer, t); t.Kind() {
	case reflect.String:
		return &plan{kind: String}
	case reflect.Bool:
		return &plan{convert: func(v reflect.Value) any { return v.Bool() }}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return &plan{convert: func(v reflect.Value) any { return v.Int() }}
	case reflect.Struct:
		return structPlan(t, outer)
	case reflect.Pointer, reflect.Slice:
		if item := newPlan(t.Elem(), outer); item != nil {
			return &plan{kind: List, item: item}
		}
	case reflect.Map:
		if item := newPlan(t.Elem(), outer); item != nil && t.Key().Kind() == reflect.String {
			return &plan{convert: func(v reflect.Value) any { return convertMap(v, item) }}
		}
	}
	return nil
}

func convertMap(v reflect.Value, item *plan) any {
	if v.IsNil() {
		return nil
	}
	object := make(map[string]any, v.Len())
	for entry := v.MapRange(); entry.Next(); {
		object[entry.Key().String()] = item.valueOf(entry.Value()).JSON()
	}
	return object
}

// fieldSets caches the decoded field sets of managedFields by their text. Decoding them is a large part of converting
// an object, and the pods of one workload all have the same.
var fieldSets = lru.New[string, any](1 << 20)

func decodeFieldSet(v reflect.Value) any {
	set := v.Interface().(metav1.FieldsV1)
	text := set.GetRawString()
	decoded, _ := fieldSets.Fill(text, func() (any, int, error) {
		return must(value.TypeReflectEntryOf(v.Type()).ToUnstructured(v)), len(text), nil
	})
	return decoded
}

func structPlan(t reflect.Type, outer []reflect.Type) *plan {
	fields, ok := fieldsOf(t, nil, outer)
	if !ok {
		return nil
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	p := &plan{kind: Object, fields: fields, byName: map[string]*field{}}
	for i := range fields {
		p.byName[fields[i].name] = &fields[i]
	}
	if len(p.byName) < len(fields) {
		return nil // one field hides another
	}
	return p
}

func fieldsOf(t reflect.Type, prefix []int, outer []reflect.Type) (fields []field, ok bool) {
	for declared := range t.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		index := slices.Concat(prefix, declared.Index)
		if name == "" && declared.Anonymous && declared.Type.Kind() == reflect.Struct {
			inlined, ok := fieldsOf(declared.Type, index, outer)
			if !ok {
				return nil, false
			}
			fields = append(fields, inlined...)
			continue
		}
		p := newPlan(declared.Type, outer)
		if p == nil || name == "" || name == "-" {
			return nil, false
		}
		fields = append(fields, field{index, name, jsonvalue.OmissionTest(declared.Type, options), p})
	}
	return fields, true
}
