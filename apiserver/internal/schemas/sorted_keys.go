package schemas

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// withSortedKeys returns a value whose maps, at any depth, are iterated in key order.
func withSortedKeys(content any) value.Value { return orderedValue{value.NewValueInterface(content)} }

type orderedValue struct{ value.Value }

// Format hides the wrapper from validation errors, which would otherwise print an address.
func (v orderedValue) Format(out fmt.State, verb rune) {
	_, _ = fmt.Fprintf(out, fmt.FormatString(out, verb), v.Value)
}

func (v orderedValue) AsMap() value.Map {
	content, _ := v.Unstructured().(map[string]any)
	return orderedMap{v.Value.AsMap(), content}
}

func (v orderedValue) AsMapUsing(value.Allocator) value.Map   { return v.AsMap() }
func (v orderedValue) AsList() value.List                     { return orderedList{v.Value.AsList()} }
func (v orderedValue) AsListUsing(value.Allocator) value.List { return v.AsList() }

type orderedMap struct {
	value.Map
	content map[string]any
}

func (m orderedMap) IterateUsing(_ value.Allocator, visit func(string, value.Value) bool) bool {
	for _, key := range slices.Sorted(maps.Keys(m.content)) {
		if !visit(key, withSortedKeys(m.content[key])) {
			return false
		}
	}
	return true
}

type orderedList struct{ value.List }

func (l orderedList) AtUsing(_ value.Allocator, i int) value.Value { return orderedValue{l.At(i)} }
