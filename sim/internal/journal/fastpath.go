package journal

import (
	"reflect"
	"slices"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
)

// compareUnstructuredFast is the fast path of compareMaps for the content of a custom resource. It uses
// reflection only for the fields that may differ, and there are usually very few of those.
func (d *differ) compareUnstructuredFast(a, b map[string]any) {
	keys := make([]string, 0, 8)
	for key, first := range a {
		if !jsonvalue.Identical(first, b[key]) {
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
