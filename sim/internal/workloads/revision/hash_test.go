package revision

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestTemplateHash(t *testing.T) {
	hash := func(cpu resource.Quantity, collisions *int32) string {
		t.Helper()
		container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: cpu}}}
		text, err := TemplateHash(&corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}, collisions)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	base := hash(resource.MustParse("500m"), nil)
	if got := hash(resource.MustParse("0.5"), nil); got != base {
		t.Errorf("another spelling of the same template gives %s, want %s", got, base)
	}
	if hash(resource.MustParse("600m"), nil) == base || hash(resource.MustParse("500m"), new(int32(1))) == base {
		t.Errorf("another template, or a collision, still gives %s", base)
	}
}

func TestNameIsTruncated(t *testing.T) {
	if got, want := Name(strings.Repeat("a", 253), "bcd"), strings.Repeat("a", 249)+"-bcd"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
