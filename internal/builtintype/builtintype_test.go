package builtintype

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

type widget struct{ corev1.ConfigMap }

func TestOnlyKubernetesOwnKindsAreBuiltIn(t *testing.T) {
	added := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	scheme.Scheme.AddKnownTypeWithName(added, &widget{})
	for kind, want := range map[schema.GroupVersionKind]bool{
		{Group: "apps", Version: "v1", Kind: "Deployment"}:                               true,
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}: true,
		{Group: "example.com", Version: "v1", Kind: "Gadget"}:                            false,
		added: false,
	} {
		if object, got := New(kind); got != want || (object != nil) != want {
			t.Errorf("%s is built in: %t, want %t", kind, got, want)
		}
	}
}
