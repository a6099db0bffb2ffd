// Package crd generates the reconciler's CustomResourceDefinitions from the Go types in package api, so that
// the API server accepts the same fields that the controllers read.
package crd

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/gitopsim/gitopsim/internal/crdschema"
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
	crd := crdschema.NewCRD(kind, strings.ToLower(kind.Kind)+"s", crdschema.Of(reflect.TypeOf(resource), crdschema.Options{Replace: replaceSchema}))
	crd.Spec.Names.ShortNames = shortNames
	if kind.Group == api.Group {
		crd.Labels = map[string]string{"app.kubernetes.io/name": crd.Name, "app.kubernetes.io/part-of": "argocd"}
	}
	return crd
}

func replaceSchema(t reflect.Type, outer []reflect.Type) (crdschema.Props, bool) {
	if t == reflect.TypeFor[api.ApplicationTemplate]() {
		return templateSchema(), true
	}
	return sourceInStatus(t, outer)
}

// templateSchema is built once and shared, because every generator of an ApplicationSet has a template.
var templateSchema = sync.OnceValue(func() crdschema.Props {
	return crdschema.Of(reflect.TypeFor[api.ApplicationTemplate](), crdschema.Options{})
})

// sourceInStatus lets the sources in a status be any object, since they only repeat what was validated in the spec.
// Their ten copies would make up most of the schema, which every new cluster validates and compiles.
func sourceInStatus(t reflect.Type, outer []reflect.Type) (crdschema.Props, bool) {
	isSource := t == reflect.TypeFor[api.ApplicationSource]() || t == reflect.TypeFor[api.SourceHydrator]()
	return crdschema.AnyObject(), isSource && slices.Contains(outer, reflect.TypeFor[api.ApplicationStatus]())
}
