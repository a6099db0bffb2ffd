package jsonvalue

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Encode converts a pointer to a struct, with the result of Kubernetes' ToUnstructured.
//
// As a shortcut, wherever the result equals previous, it shares that memory. Previous may be anything, or nil. The
// result must not be modified unless previous is nil. For an unstructured object, the result is its own content.
func Encode(typed any, previous map[string]any) (map[string]any, error) {
	return EncodeAfter(typed, nil, previous)
}

// EncodeAfter is like Encode, where previous is the result for earlier, which has the type of typed or is nil. It does
// not look into the parts that typed and earlier share in memory.
func EncodeAfter(typed, earlier any, previous map[string]any) (map[string]any, error) {
	_, isUnstructured := typed.(runtime.Unstructured)
	if v := reflect.ValueOf(typed); shortcuts.Enabled() && !isUnstructured && v.Kind() == reflect.Pointer {
		var e encoder
		result, _ := e.encode(layoutOf(v.Type()), v, reflect.ValueOf(earlier), previous)
		if fields, ok := result.(map[string]any); ok && !e.failed {
			return fields, nil
		}
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
}

type encoder struct{ failed bool }

// encode returns a value as decoded JSON. If same is true, the result is previous. Earlier may be invalid.
func (e *encoder) encode(l *layout, v, earlier reflect.Value, previous any) (result any, same bool) {
	switch {
	case earlier.IsValid() && previous != nil && shortcuts.Identical(v, earlier):
		return previous, true
	case l.methods != nil:
		return e.encodeWithMethods(l, v, previous)
	case l.kind == reflect.String:
		return scalar(v.String(), previous)
	case l.kind == reflect.Int64:
		return scalar(v.Int(), previous)
	case l.kind == reflect.Bool:
		return scalar(v.Bool(), previous)
	case l.kind == reflect.Struct:
		return e.encodeStruct(l, v, earlier, previous)
	case l.kind == reflect.Invalid:
		e.failed = true
		return nil, false
	case v.IsNil():
		return nil, previous == nil
	case l.kind == reflect.Pointer:
		return e.encode(l.item, v.Elem(), reflect.Indirect(earlier), previous)
	case l.kind == reflect.Slice:
		return e.encodeSlice(l, v, earlier, previous)
	}
	return e.encodeMap(l, v, previous)
}

// fieldSets has recent managedFields, decoded. They are half of an object, and many objects have the same.
var fieldSets = lru.New[string, any](1 << 20)

func (e *encoder) encodeWithMethods(l *layout, v reflect.Value, previous any) (result any, same bool) {
	var err error
	set, isFieldSet := reflect.TypeAssert[metav1.FieldsV1](v)
	if isFieldSet {
		text := set.GetRawString()
		result, err = fieldSets.Fill(text, func() (any, int, error) {
			decoded, err := l.methods.ToUnstructured(v)
			return decoded, len(text), err
		})
	} else {
		result, err = l.methods.ToUnstructured(v)
	}
	if e.failed = e.failed || err != nil; Equal(result, previous) {
		return previous, true
	}
	if isFieldSet {
		result = runtime.DeepCopyJSONValue(result)
	}
	return result, false
}

func scalar[T comparable](value T, previous any) (result any, same bool) {
	if old, ok := previous.(T); ok && old == value {
		return previous, true
	}
	return value, false
}

func (e *encoder) encodeStruct(l *layout, v, earlier reflect.Value, previous any) (result any, same bool) {
	old, _ := previous.(map[string]any)
	object, count := old, 0
	if same = old != nil; !same {
		object = map[string]any{}
	}
	for i := range l.fields {
		field := &l.fields[i]
		if value := field.in(v); !field.omitted(value) {
			count++
			before, found := old[field.name]
			if after, kept := e.encode(field.layout, value, field.in(earlier), before); !kept || !found {
				if same {
					object, same = maps.Clone(old), false
				}
				object[field.name] = after
			}
		}
	}
	if len(object) == count {
		return object, same
	}
	// Some fields of the previous version are gone.
	pruned := make(map[string]any, count)
	for i := range l.fields {
		if field := &l.fields[i]; !field.omitted(field.in(v)) {
			pruned[field.name] = object[field.name]
		}
	}
	return pruned, false
}

func (e *encoder) encodeSlice(l *layout, v, earlier reflect.Value, previous any) (result any, same bool) {
	old, _ := previous.([]any)
	list := old
	if same = old != nil && len(old) == v.Len(); !same {
		list = make([]any, v.Len())
		copy(list, old)
	}
	for i := range list {
		var earlierItem reflect.Value
		if earlier.IsValid() && i < earlier.Len() {
			earlierItem = earlier.Index(i)
		}
		if item, kept := e.encode(l.item, v.Index(i), earlierItem, list[i]); !kept {
			if same {
				list, same = slices.Clone(old), false
			}
			list[i] = item
		}
	}
	if same {
		return previous, true
	}
	return list, false
}

func (e *encoder) encodeMap(l *layout, v reflect.Value, previous any) (result any, same bool) {
	old, _ := previous.(map[string]any)
	object := make(map[string]any, v.Len())
	for entry := v.MapRange(); entry.Next(); {
		key := entry.Key().String()
		object[key], _ = e.encode(l.item, entry.Value(), reflect.Value{}, old[key])
	}
	if old != nil && EqualExcept(object, old) {
		return previous, true
	}
	return object, false
}
