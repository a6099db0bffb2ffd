// Package content presents an API object as JSON. It converts only the parts that are asked for.
package content

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Value is a JSON value. The zero value is null.
type Value struct {
	decoded any
	// typed is a struct, a slice or a string that has not been converted yet. It is set if plan is.
	typed reflect.Value
	plan  *plan
}

// Kind is the type of a JSON value.
type Kind byte

// The kinds, in the order in which Rego sorts them.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// Decoded returns the value of decoded JSON.
func Decoded(json any) Value { return Value{decoded: json} }

// Of returns the value of a pointer to an API type.
func Of(object any) Value {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return Decoded(custom.Object)
	}
	if p := planOf(reflect.TypeOf(object)); p != nil && shortcuts.Enabled() {
		return p.valueOf(reflect.ValueOf(object))
	}
	return Decoded(must(runtime.DefaultUnstructuredConverter.ToUnstructured(object)))
}

// JSON returns the value as decoded JSON. Parts of the result may be shared, and must not be changed.
func (v Value) JSON() any {
	switch {
	case v.plan == nil:
		return v.decoded
	case v.plan.kind == String:
		return v.typed.String()
	case v.plan.kind == List:
		list := make([]any, v.typed.Len())
		for i := range list {
			list[i] = v.Item(i).JSON()
		}
		return list
	}
	object := map[string]any{}
	for name, field := range v.Fields() {
		object[name] = field.JSON()
	}
	return object
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.plan != nil {
		return v.plan.kind
	}
	switch v.decoded.(type) {
	case nil:
		return Null
	case bool:
		return Bool
	case string:
		return String
	case []any:
		return List
	case map[string]any:
		return Object
	}
	return Number
}

// Text returns a string's text.
func (v Value) Text() string {
	if v.plan != nil {
		return v.typed.String()
	}
	return v.decoded.(string)
}

// Len returns the number of a list's items or of an object's fields. It is 0 for any other value.
func (v Value) Len() (length int) {
	switch decoded := v.decoded.(type) {
	case []any:
		return len(decoded)
	case map[string]any:
		return len(decoded)
	}
	switch v.Kind() {
	case List:
		return v.typed.Len()
	case Object:
		for i := range v.plan.fields {
			if _, present := v.plan.fields[i].in(v.typed); present {
				length++
			}
		}
	}
	return length
}

// Item returns an item of a list.
func (v Value) Item(index int) Value {
	if v.plan != nil {
		return v.plan.item.valueOf(v.typed.Index(index))
	}
	return Decoded(v.decoded.([]any)[index])
}

// Field returns a field of an object. Any other value has none.
func (v Value) Field(name string) (field Value, present bool) {
	if v.plan == nil {
		object, _ := v.decoded.(map[string]any)
		field.decoded, present = object[name]
		return field, present
	}
	if f := v.plan.byName[name]; f != nil {
		if typed, present := f.in(v.typed); present {
			return f.plan.valueOf(typed), true
		}
	}
	return Value{}, false
}

// Fields returns the fields of an object, sorted by name.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.plan == nil {
			object, _ := v.decoded.(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(object)) {
				if !yield(name, Decoded(object[name])) {
					return
				}
			}
			return
		}
		for i := range v.plan.fields {
			f := &v.plan.fields[i]
			if typed, present := f.in(v.typed); present && !yield(f.name, f.plan.valueOf(typed)) {
				return
			}
		}
	}
}

func must[T any](content T, err error) T {
	if err != nil {
		panic(fmt.Errorf("an API type does not convert to JSON: %w", err))
	}
	return content
}
