package jmespath

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"

	library "github.com/kyverno/go-jmespath"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
	"github.com/gitopsim/gitopsim/internal/yamltext"
)

func (ev *evaluator) dataFunctions() []library.FunctionEntry {
	return []library.FunctionEntry{
		total(countFunction, "any", func(a arguments) any { ev.Budget.SpendValue(a[0]); return a[0] }),
		total(valuesFunction, "any", sortedValues),
		// The library's keys and values follow Go's map order.
		total("keys", "object", func(a arguments) any { return List(slices.Sorted(maps.Keys(a[0].(map[string]any)))) }),
		total("values", "object", sortedValues),
		total("items", "object|array string string", items),
		total("label_match", "object object", labelMatch),
		define("lookup", "object|array string|number", lookup),
		define("object_from_lists", "array array", objectFromLists),
		define("parse_json", "string", func(a arguments) (value any, err error) {
			err = json.Unmarshal([]byte(a.text(0)), &value)
			return value, err
		}),
		define("parse_yaml", "string", func(a arguments) (value any, err error) {
			err = yamltext.Unmarshal([]byte(a.text(0)), &value)
			return value, err
		}),
		total("x509_decode", "string", func(arguments) any {
			ev.Budget.Stop("it calls x509_decode, which is not modelled")
			return nil
		}),
	}
}

func sortedValues(a arguments) any {
	object, ok := a[0].(map[string]any)
	if !ok {
		return nil
	}
	values := make([]any, 0, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		values = append(values, object[key])
	}
	return values
}

func items(a arguments) any {
	pairs := []any{}
	add := func(key, value any) { pairs = append(pairs, map[string]any{a.text(1): key, a.text(2): value}) }
	switch collection := a[0].(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(collection)) {
			add(key, collection[key])
		}
	case []any:
		for i, item := range collection {
			add(float64(i), item)
		}
	}
	return pairs
}

func labelMatch(a arguments) any {
	labels := a[1].(map[string]any)
	for key, wanted := range a[0].(map[string]any) {
		if actual, ok := labels[key]; !ok || !reflect.DeepEqual(actual, wanted) {
			return false
		}
	}
	return true
}

func lookup(a arguments) (any, error) {
	if object, ok := a[0].(map[string]any); ok {
		if key, ok := a[1].(string); ok {
			return object[key], nil
		}
		return nil, errors.New("argument #2 is not of type String")
	}
	list := a[0].([]any)
	index, ok := a[1].(float64)
	switch {
	case !ok || index != math.Trunc(index):
		return nil, errors.New("argument #2 is not of type Number")
	case index < 0 || index >= float64(len(list)):
		return nil, nil
	}
	return list[int(index)], nil
}

func objectFromLists(a arguments) (any, error) {
	object, values := map[string]any{}, a[1].([]any)
	for i, item := range a[0].([]any) {
		key, ok := scalar.Text(item)
		if !ok {
			return nil, errors.New("argument #1 is not of type StringArray")
		}
		if object[key] = nil; i < len(values) {
			object[key] = values[i]
		}
	}
	return object, nil
}
