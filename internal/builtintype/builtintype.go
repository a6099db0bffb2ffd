// Package builtintype gives the Go types that clients such as kubectl and Argo CD have for Kubernetes' own kinds.
package builtintype

import (
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// New returns an empty object of a built-in kind, which may be a CRD. It returns false for a custom resource.
//
// Use it in place of client-go's scheme, to which any package of the program can add types. Helm does, and so do many
// tests that import package sim.
func New(kind schema.GroupVersionKind) (runtime.Object, bool) {
	if kind == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return &apiextensionsv1.CustomResourceDefinition{}, true
	}
	object, err := scheme.Scheme.New(kind)
	if err != nil || !strings.HasPrefix(reflect.TypeOf(object).Elem().PkgPath(), "k8s.io/api/") {
		return nil, false
	}
	return object, true
}
