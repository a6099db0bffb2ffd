package api

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/crdschema"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// CRDs returns the CRDs that Gatekeeper installs, apart from those through which its pods report to each other. The
// values are shared.
var CRDs = sync.OnceValue(func() []*CRD {
	stable := []string{"v1", "v1alpha1", "v1beta1"}
	config := newCRD(ConfigKind, "configs", schemaOf[ConfigSpec](), "v1alpha1")
	connection := newCRD(schema.GroupKind{Group: "connection" + GroupSuffix, Kind: "Connection"}, "connections", crdschema.AnyObject(), "v1alpha1")
	config.Spec.Scope, connection.Spec.Scope = apiextensionsv1.NamespaceScoped, apiextensionsv1.NamespaceScoped
	return []*CRD{
		templateCRD(stable), config, connection,
		newCRD(SyncSetKind, "syncsets", schemaOf[SyncSetSpec](), "v1alpha1"),
		newCRD(ExpansionKind, "expansiontemplate", schemaOf[ExpansionSpec](), "v1alpha1", "v1beta1"),
		newCRD(schema.GroupKind{Group: "externaldata" + GroupSuffix, Kind: "Provider"}, "providers", crdschema.AnyObject(), "v1beta1", "v1alpha1"),
		mutatorCRD(AssignKind, []string{"assign", "pathTests"}, stable...),
		mutatorCRD(AssignImageKind, []string{"assignDomain", "assignPath", "assignTag", "pathTests"}, "v1alpha1"),
		mutatorCRD(AssignMetadataKind, []string{"assign"}, stable...),
		mutatorCRD(ModifySetKind, []string{"operation", "values", "pathTests"}, stable...),
	}
})

func schemaOf[Spec any]() crdschema.Props {
	return crdschema.Of(reflect.TypeFor[Spec](), crdschema.Options{Replace: func(t reflect.Type, _ []reflect.Type) (crdschema.Props, bool) {
		return crdschema.Props{Type: "string", Pattern: `^\*?[-:a-z0-9]*\*?$`}, t == reflect.TypeFor[Wildcard]()
	}})
}

// newCRD returns the CRD of a cluster-scoped kind. The first version is the one that is stored.
func newCRD(kind schema.GroupKind, plural string, spec crdschema.Props, versions ...string) *CRD {
	crd := crdschema.NewCRD(kind.WithVersion(versions[0]), plural, crdschema.Props{Type: "object", Properties: map[string]crdschema.Props{
		"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec, "status": crdschema.AnyObject(),
	}})
	crd.Labels = map[string]string{"gatekeeper.sh/system": "yes"}
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
	crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	for _, name := range versions[1:] {
		version := crd.Spec.Versions[0].DeepCopy()
		version.Name, version.Storage = name, false
		crd.Spec.Versions = append(crd.Spec.Versions, *version)
	}
	return crd
}

// templateCRD returns the CRD of ConstraintTemplate, in which legacySchema defaults to true in every version but v1.
func templateCRD(versions []string) *CRD {
	crd := newCRD(TemplateKind, "constrainttemplates", schemaOf[TemplateSpec](), versions...)
	for _, version := range crd.Spec.Versions {
		isLegacy := version.Name != "v1"
		fields := version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["crd"].Properties["spec"].Properties
		setDefault(fields, "validation", fmt.Sprintf(`{"legacySchema":%t}`, isLegacy))
		setDefault(fields["validation"].Properties, "legacySchema", fmt.Sprint(isLegacy))
	}
	return crd
}

// mutatorCRD returns the CRD of a kind of mutator, which has only the named parameters.
func mutatorCRD(kind schema.GroupKind, parameters []string, versions ...string) *CRD {
	spec, own := schemaOf[MutatorSpec](), map[string]crdschema.Props{}
	for _, name := range parameters {
		own[name] = spec.Properties["parameters"].Properties[name]
	}
	spec.Properties["parameters"] = crdschema.Props{Type: "object", Properties: own}
	switch kind {
	case AssignMetadataKind:
		delete(spec.Properties, "applyTo")
	case ModifySetKind:
		setDefault(own, "operation", `"merge"`)
	}
	return newCRD(kind, strings.ToLower(kind.Kind), spec, versions...)
}

func setDefault(fields map[string]crdschema.Props, name, json string) {
	field := fields[name]
	field.Default = &apiextensionsv1.JSON{Raw: []byte(json)}
	fields[name] = field
}
