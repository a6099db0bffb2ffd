// Package crd generates the reconciler's CustomResourceDefinitions from the Go types in package api, so that
// the API server accepts the same fields that the controllers read.
package crd

import (
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// All returns the CRDs. They are shared, so copy a CRD before changing it.
var All = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	// An Application has no status subresource, so anyone who may edit an Application may also edit its status.
	application := newCRD(new(api.Application), "app", "apps")
	application.Spec.Versions[0].AdditionalPrinterColumns = []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: "Sync Status", Type: "string", JSONPath: ".status.sync.status"},
		{Name: "Health Status", Type: "string", JSONPath: ".status.health.status"},
		{Name: "Revision", Type: "string", JSONPath: ".status.sync.revision", Priority: 10},
		{Name: "Project", Type: "string", JSONPath: ".spec.project", Priority: 10},
	}

	set := newCRD(new(api.ApplicationSet), "appset", "appsets")
	set.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{
		Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
	}

	answer := newCRD(new(api.GeneratorAnswer))
	answer.Spec.Versions[0].AdditionalPrinterColumns = []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: "Generator", Type: "string", JSONPath: ".spec.generator"},
		{Name: "Subject", Type: "string", JSONPath: ".spec.subject"},
	}
	return []*apiextensionsv1.CustomResourceDefinition{application, set, newCRD(new(api.AppProject), "appproj", "appprojs"), answer}
})

func newCRD(resource api.Resource, shortNames ...string) *apiextensionsv1.CustomResourceDefinition {
	kind := resource.GroupVersionKind()
	singular := strings.ToLower(kind.Kind)
	name := singular + "s." + kind.Group
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind.Kind, ListKind: kind.Kind + "List", Singular: singular, Plural: singular + "s", ShortNames: shortNames,
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: new(schemaOf(reflect.TypeOf(resource), nil))},
			}},
		},
	}
	if kind.Group == api.Group {
		crd.Labels = map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"}
	}
	return crd
}
