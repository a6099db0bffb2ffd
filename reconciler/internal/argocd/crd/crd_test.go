package crd

import (
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

func TestSchemasAreStructural(t *testing.T) {
	for _, crd := range All() {
		var internal apiextensions.JSONSchemaProps
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &internal, nil)
		if err != nil {
			t.Fatal(err)
		}
		structural, err := schema.NewStructural(&internal)
		if err != nil {
			t.Fatal(err)
		}
		if errs := schema.ValidateStructural(nil, structural); len(errs) > 0 {
			t.Errorf("%s: %v", crd.Name, errs)
		}
	}
}

func TestRequiredFields(t *testing.T) {
	application := *All()[0].Spec.Versions[0].Schema.OpenAPIV3Schema
	for _, c := range []struct {
		schema apiextensionsv1.JSONSchemaProps
		want   []string
	}{
		{application, []string{"metadata", "spec"}},
		{application.Properties["spec"], []string{"destination", "project"}},
		{application.Properties["spec"].Properties["source"], []string{"repoURL"}},
		{application.Properties["operation"], nil},
		{application.Properties["status"], nil},
	} {
		if !slices.Equal(c.schema.Required, c.want) {
			t.Errorf("required are %v, want %v", c.schema.Required, c.want)
		}
	}
}
