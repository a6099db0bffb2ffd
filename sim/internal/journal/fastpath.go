package journal

import (
	"reflect"
	"slices"
)

// compareUnstructuredFast is the fast path of compareMaps for the content of a custom resource. It uses
// reflection only for the fields that may differ, and there are usually very few of those.
func (d *differ) compareUnstructuredFast(a, b map[string]any) {
	keys := make([]string, 0, 8)
	for key, first := range a {
		if !identicalJSON(first, b[key]) {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, had := a[key]; !had {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		d.descend(key, reflect.ValueOf(a[key]), reflect.ValueOf(b[key]))
	}
}

// identicalJSON reports whether a and b are the same scalar or the same map in memory. False means "unknown".
func identicalJSON(a, b any) bool {
	switch a.(type) {
	case string, bool, int64:
		return a == b
	case map[string]any:
		_, isMap := b.(map[string]any)
		return isMap && reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
	}
	return false
}
