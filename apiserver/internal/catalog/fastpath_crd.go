package catalog

import (
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// hasOneSchema reports whether all the versions of a CRD have the same schema.
func hasOneSchema(crd *apiextensionsv1.CustomResourceDefinition) bool {
	versions := crd.Spec.Versions
	return len(versions) > 0 && versions[0].Schema != nil && !slices.ContainsFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Schema != versions[0].Schema && !reflect.DeepEqual(v.Schema, versions[0].Schema)
	})
}

// crdToInternal is the fast path of [Resource.ToInternal] for a CRD that has one schema. Kubernetes would convert the
// schema of each version, compare each with the first, and then keep only the first, in the spec.
func (r *Resource) crdToInternal(crd *apiextensionsv1.CustomResourceDefinition) (Object, error) {
	stripped := *crd
	stripped.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range stripped.Spec.Versions {
		stripped.Spec.Versions[i].Schema = nil
	}
	internal, err := r.convert(&stripped, r.hub.WithKind(r.Kind.Kind))
	if err != nil {
		return nil, err
	}
	schema := &apiextensions.CustomResourceValidation{}
	internal.(*apiextensions.CustomResourceDefinition).Spec.Validation = schema
	return internal, Scheme.Convert(crd.Spec.Versions[0].Schema, schema, nil)
}
