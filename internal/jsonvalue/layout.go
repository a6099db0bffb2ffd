package jsonvalue

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// layout says how a Go type maps to JSON. Kubernetes' converter works that out again for each field of each object.
type layout struct {
	// kind is Invalid for an unusual type, such as a float, which is left to Kubernetes' converter.
	kind reflect.Kind
	// methods is set if the type has its own JSON methods, as a time or a quantity does.
	methods *value.TypeReflectCacheEntry
	item    *layout // of a pointer, a slice or a map
	fields  []structField
}

// structField is a field of a struct, or of a struct that it inlines.
type structField struct {
	*layout
	index   []int
	name    string
	omitted func(reflect.Value) bool
}

var layouts sync.Map // from reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	cached, ok := layouts.Load(t)
	if !ok {
		cached, _ = layouts.LoadOrStore(t, layoutBuilder{}.of(t))
	}
	return cached.(*layout)
}

// layoutBuilder holds the layouts that have been begun, because a type may contain itself.
type layoutBuilder map[reflect.Type]*layout

func (b layoutBuilder) of(t reflect.Type) *layout {
	if l, begun := b[t]; begun {
		return l
	}
	l, entry := &layout{kind: t.Kind()}, value.TypeReflectEntryOf(t)
	b[t] = l
	switch kind := t.Kind(); {
	case kind != reflect.Pointer && (entry.CanConvertToUnstructured() || entry.CanConvertFromUnstructured()):
		if l.methods = entry; kind != reflect.Struct || !entry.CanConvertToUnstructured() || !entry.CanConvertFromUnstructured() {
			*l = layout{}
		}
	case kind == reflect.String, kind == reflect.Bool:
	case kind == reflect.Int, kind == reflect.Int32, kind == reflect.Int64:
		l.kind = reflect.Int64
	case kind == reflect.Pointer, kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8, kind == reflect.Map && t.Key().Kind() == reflect.String:
		l.item = b.of(t.Elem())
	case kind != reflect.Struct || !b.addFields(l, t, nil):
		*l = layout{}
	}
	return l
}

// addFields adds the fields of a struct to a layout, and reports whether all are ordinary.
func (b layoutBuilder) addFields(l *layout, t reflect.Type, prefix []int) bool {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		index := slices.Concat(prefix, field.Index)
		switch {
		case !field.IsExported() || name == "-" || slices.ContainsFunc(l.fields, func(f structField) bool { return f.name == name }):
			return false
		case name != "":
			l.fields = append(l.fields, structField{b.of(field.Type), index, name, OmissionTest(field.Type, options)})
		case !field.Anonymous || field.Type.Kind() != reflect.Struct || b.of(field.Type).methods != nil || !b.addFields(l, field.Type, index):
			return false
		}
	}
	return true
}

// OmissionTest returns the test for whether a field with the options of a JSON tag is left out.
func OmissionTest(t reflect.Type, options string) func(reflect.Value) bool {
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

func (f *structField) in(parent reflect.Value) reflect.Value {
	if !parent.IsValid() {
		return parent
	}
	return parent.FieldByIndex(f.index)
}
