package policy

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// converter turns a Go value of one type into decoded JSON, with the result that Kubernetes' ToUnstructured has. It is
// faster because it looks at the type once, and not for each field of each object.
type converter func(reflect.Value) any

var converters sync.Map // from reflect.Type to converter

// converterOf returns the converter of a type, or nil if any part of the type is unusual, such as bytes or a float.
func converterOf(t reflect.Type) converter {
	cached, ok := converters.Load(t)
	if !ok {
		cached, _ = converters.LoadOrStore(t, newConverter(t, nil))
	}
	return cached.(converter)
}

// newConverter takes the enclosing types too, in order to give up on a recursive one.
func newConverter(t reflect.Type, outer []reflect.Type) converter {
	if slices.Contains(outer, t) {
		return nil
	}
	if entry := value.TypeReflectEntryOf(t); t.Kind() != reflect.Pointer && entry.CanConvertToUnstructured() {
		return func(v reflect.Value) any { return must(entry.ToUnstructured(v)) }
	}
	switch outer = append(outer, t); t.Kind() {
	case reflect.String:
		return func(v reflect.Value) any { return v.String() }
	case reflect.Bool:
		return func(v reflect.Value) any { return v.Bool() }
	case reflect.Int, reflect.Int32, reflect.Int64:
		return func(v reflect.Value) any { return v.Int() }
	case reflect.Struct:
		return structConverter(t, outer)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if item := newConverter(t.Elem(), outer); item != nil && (t.Kind() != reflect.Map || t.Key().Kind() == reflect.String) {
			return func(v reflect.Value) any { return convertItems(v, item) }
		}
	}
	return nil
}

// convertItems converts a pointer, a slice or a map.
func convertItems(v reflect.Value, item converter) any {
	switch {
	case v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return item(v.Elem())
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = item(v.Index(i))
		}
		return list
	}
	object := make(map[string]any, v.Len())
	for entry := v.MapRange(); entry.Next(); {
		object[entry.Key().String()] = item(entry.Value())
	}
	return object
}

// structField is a field of a struct, or of a struct that it inlines.
type structField struct {
	index   []int
	name    string
	omitted func(reflect.Value) bool
	convert converter
}

func structConverter(t reflect.Type, outer []reflect.Type) converter {
	fields, ok := fieldsOf(t, nil, outer)
	if !ok {
		return nil
	}
	return func(v reflect.Value) any {
		object := map[string]any{}
		for i := range fields {
			if field := v.FieldByIndex(fields[i].index); !fields[i].omitted(field) {
				object[fields[i].name] = fields[i].convert(field)
			}
		}
		return object
	}
}

func fieldsOf(t reflect.Type, prefix []int, outer []reflect.Type) (fields []structField, ok bool) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		index := slices.Concat(prefix, field.Index)
		if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			inlined, ok := fieldsOf(field.Type, index, outer)
			if !ok {
				return nil, false
			}
			fields = append(fields, inlined...)
			continue
		}
		convert := newConverter(field.Type, outer)
		if convert == nil || name == "" || name == "-" {
			return nil, false
		}
		fields = append(fields, structField{index, name, omission(field.Type, options), convert})
	}
	return fields, true
}

// omission returns the test for whether a field with the options of a JSON tag is left out.
func omission(t reflect.Type, options string) func(reflect.Value) bool {
	switch omitsEmpty := strings.Contains(options, "omitempty"); {
	case omitsEmpty && (t.Kind() == reflect.Slice || t.Kind() == reflect.Map):
		return func(v reflect.Value) bool { return v.Len() == 0 }
	case strings.Contains(options, "omitzero"):
		return value.OmitZeroFunc(t)
	case omitsEmpty && t.Kind() != reflect.Struct:
		return reflect.Value.IsZero
	}
	return func(reflect.Value) bool { return false }
}
