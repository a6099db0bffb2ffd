package app

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These helpers read unstructured objects without decoding them.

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
