package app

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These helpers read and compare unstructured objects without decoding them.

func nestedString(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func hasField(object *unstructured.Unstructured, path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value != nil
}

func nestedMap(fields map[string]any, name string) map[string]any {
	content, _ := fields[name].(map[string]any)
	return content
}

func equalExcept(a, b map[string]any, ignored ...string) bool {
	for key, value := range a {
		if other, kept := b[key]; !kept || !slices.Contains(ignored, key) && !equalValues(value, other) {
			return false
		}
	}
	return len(a) == len(b)
}

// equalValues is like reflect.DeepEqual, but does not walk a map that both versions of an object share.
func equalValues(a, b any) bool {
	switch first := a.(type) {
	case string:
		return a == b
	case map[string]any:
		if second, ok := b.(map[string]any); ok && reflect.ValueOf(first).UnsafePointer() == reflect.ValueOf(second).UnsafePointer() {
			return true
		}
	}
	return reflect.DeepEqual(a, b)
}
