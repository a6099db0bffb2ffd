package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestContentHasManagedFields(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", ManagedFields: []metav1.ManagedFieldsEntry{
		{Manager: "a", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)},
		{Manager: "b", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)},
		{Manager: "c"},
	}}}
	if diff := cmp.Diff(convert(pod), contentOf(pod)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
