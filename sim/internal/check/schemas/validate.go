package schemas

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/runtime"
)

// CheckCRD returns the first reason for which an API server would refuse a CRD's manifest, or nil.
func CheckCRD(manifest map[string]any) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, &crd); err != nil {
		return err
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&crd, &internal, nil); err != nil {
		return err
	}
	if errs := validation.ValidateCustomResourceDefinition(context.Background(), &internal); len(errs) > 0 {
		first := errs[0]
		for _, err := range errs { // they come in map order
			if err.Field+err.Detail < first.Field+first.Detail {
				first = err
			}
		}
		return first
	}
	return nil
}

// checkSchema is [CheckCRD] for a CRD's openAPIV3Schema.
func checkSchema(openAPI fields) error {
	return CheckCRD(fields{
		"metadata": fields{"name": "examples.example.com"},
		"spec": fields{
			"group": "example.com", "scope": "Namespaced", "names": fields{"kind": "Example", "plural": "examples"},
			"versions": []any{fields{
				"name": "v1", "served": true, "storage": true, "subresources": fields{"status": fields{}}, "schema": fields{"openAPIV3Schema": openAPI},
			}},
		},
	})
}
