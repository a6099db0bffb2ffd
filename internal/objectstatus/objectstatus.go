// Package objectstatus tells a status that a controller has written from one that is only a schema's default.
package objectstatus

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsWritten reports whether an object has a status that is more than the defaults of its schema.
func IsWritten(object *unstructured.Unstructured) bool {
	return object.Object["status"] != nil && slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:status":`)
	})
}
