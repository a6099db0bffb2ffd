// Package jsonvalue compares decoded JSON, and converts it to and from API types.
//
// Stored objects never change, so successive versions of one can share their unchanged parts in memory. The
// functions here keep that sharing and skip what is shared, so that their cost follows the size of a change.
package jsonvalue

import (
	"reflect"
	"slices"
)

// Identical reports whether a and b are the same scalar, or the same map or list in memory. False means "unknown".
func Identical(a, b any) bool {
	switch first := a.(type) {
	case nil, string, bool, int64:
		return a == b
	case map[string]any:
		second, ok := b.(map[string]any)
		return ok && reflect.ValueOf(first).UnsafePointer() == reflect.ValueOf(second).UnsafePointer()
	case []any:
		second, ok := b.([]any)
		return ok && len(first) == len(second) && (len(first) > 0 && &first[0] == &second[0] || len(first) == 0 && (first == nil) == (second == nil))
	}
	return false
}

// Equal gives the answer of reflect.DeepEqual.
func Equal(a, b any) bool {
	if Identical(a, b) {
		return true
	}
	switch first := a.(type) {
	case nil, string, bool, int64:
		return false
	case map[string]any:
		second, ok := b.(map[string]any)
		return ok && (first == nil) == (second == nil) && EqualExcept(first, second)
	case []any:
		second, ok := b.([]any)
		return ok && len(first) > 0 && slices.EqualFunc(first, second, Equal)
	}
	return reflect.DeepEqual(a, b)
}

// EqualExcept reports whether two maps have the same keys, and equal values under all but the ignored keys.
func EqualExcept(a, b map[string]any, ignored ...string) bool {
	if len(a) != len(b) {
		return false
	}
	for key, value := range a {
		if other, found := b[key]; !found || !slices.Contains(ignored, key) && !Equal(value, other) {
			return false
		}
	}
	return true
}
