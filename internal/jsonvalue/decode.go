package jsonvalue

import (
	"maps"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Decode fills the struct that typed points to, with the result of Kubernetes' FromUnstructured.
//
// If previous is nil, the struct must be zero. Otherwise it must be a shallow copy of the result for previous. As a
// shortcut, it then keeps the parts whose fields are identical. What those parts point to is never modified.
func Decode(fields, previous map[string]any, typed any) error {
	v := reflect.ValueOf(typed).Elem()
	if shortcuts.Enabled() && decode(layoutOf(v.Type()), v, fields, previous) {
		return nil
	}
	v.SetZero()
	return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed)
}

// DecodeObject is like Decode for an API object, but leaves out its managedFields, which are slow to decode.
func DecodeObject(fields, previous map[string]any, typed any) error {
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		fields, metadata = maps.Clone(fields), maps.Clone(metadata)
		fields["metadata"] = metadata
		delete(metadata, "managedFields")
	}
	return Decode(fields, previous, typed)
}

// decode changes v from the decoded form of previous to that of value. It returns false for anything unusual.
func decode(l *layout, v reflect.Value, value, previous any) bool {
	switch {
	case Identical(value, previous):
		return true
	case value == nil:
		v.SetZero()
		return true
	case l.methods != nil:
		return decodeWithMethods(l, v, value)
	case l.kind == reflect.Pointer:
		target := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			target.Elem().Set(v.Elem())
		}
		v.Set(target)
		return decode(l.item, target.Elem(), value, previous)
	}
	switch value := value.(type) {
	case string:
		return setIf(l.kind == reflect.String, v.SetString, value)
	case bool:
		return setIf(l.kind == reflect.Bool, v.SetBool, value)
	case int64:
		return setIf(l.kind == reflect.Int64, v.SetInt, value)
	case []any:
		old, _ := previous.([]any)
		return l.kind == reflect.Slice && value != nil && decodeSlice(l, v, value, old)
	case map[string]any:
		old, _ := previous.(map[string]any)
		return l.kind == reflect.Struct && decodeStruct(l, v, value, old) || l.kind == reflect.Map && value != nil && decodeMap(l, v, value)
	}
	return false
}

func setIf[T any](fits bool, set func(T), value T) bool {
	if fits {
		set(value)
	}
	return fits
}

func decodeWithMethods(l *layout, v reflect.Value, value any) bool {
	v.SetZero()
	if target, isTime := reflect.TypeAssert[*metav1.Time](v.Addr()); isTime { // this spares a round trip through JSON
		text, _ := value.(string)
		at, err := time.Parse(time.RFC3339, text)
		target.Time = at.Local()
		return err == nil
	}
	return l.methods.FromUnstructured(reflect.ValueOf(value), v) == nil
}

func decodeStruct(l *layout, v reflect.Value, object, old map[string]any) bool {
	for i := range l.fields {
		field := &l.fields[i]
		if value, before := object[field.name], old[field.name]; !Identical(value, before) && !decode(field.layout, field.in(v), value, before) {
			return false
		}
	}
	return true
}

func decodeSlice(l *layout, v reflect.Value, list, old []any) bool {
	items := reflect.MakeSlice(v.Type(), len(list), len(list))
	reflect.Copy(items, v)
	v.Set(items)
	for i, item := range list {
		var before any
		if i < len(old) {
			before = old[i]
		}
		if !Identical(item, before) && !decode(l.item, items.Index(i), item, before) {
			return false
		}
	}
	return true
}

func decodeMap(l *layout, v reflect.Value, object map[string]any) bool {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(object)))
	key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for name, value := range object {
		if item.SetZero(); !decode(l.item, item, value, nil) {
			return false
		}
		key.SetString(name)
		v.SetMapIndex(key, item)
	}
	return true
}
