package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/gitopsim/gitopsim/internal/crdschema"
)

// The API groups.
const (
	// Group has the policies that are made of rules.
	Group = "kyverno.io"
	// CELGroup has the policies that are written in CEL.
	CELGroup = "policies.kyverno.io"
)

// The kinds that the engine reads by name.
var (
	ClusterPolicy      = schema.GroupKind{Group: Group, Kind: "ClusterPolicy"}
	Policy             = schema.GroupKind{Group: Group, Kind: "Policy"}
	Exception          = schema.GroupKind{Group: Group, Kind: "PolicyException"}
	GlobalContextEntry = schema.GroupKind{Group: Group, Kind: "GlobalContextEntry"}
	ValidatingPolicy   = schema.GroupKind{Group: CELGroup, Kind: "ValidatingPolicy"}
	MutatingPolicy     = schema.GroupKind{Group: CELGroup, Kind: "MutatingPolicy"}
	GeneratingPolicy   = schema.GroupKind{Group: CELGroup, Kind: "GeneratingPolicy"}
	ImagePolicy        = schema.GroupKind{Group: CELGroup, Kind: "ImageValidatingPolicy"}
	DeletingPolicy     = schema.GroupKind{Group: CELGroup, Kind: "DeletingPolicy"}
	CELException       = schema.GroupKind{Group: CELGroup, Kind: "PolicyException"}
	CleanupPolicy      = schema.GroupKind{Group: Group, Kind: "CleanupPolicy"}
	ClusterCleanup     = schema.GroupKind{Group: Group, Kind: "ClusterCleanupPolicy"}
)

// Namespaced returns the namespaced twin of a cluster-scoped kind in [CELGroup].
func Namespaced(kind schema.GroupKind) schema.GroupKind {
	kind.Kind = "Namespaced" + kind.Kind
	return kind
}

// ClusterScoped is the inverse of Namespaced. It returns any other kind as it is.
func ClusterScoped(kind schema.GroupKind) schema.GroupKind {
	kind.Kind = strings.TrimPrefix(kind.Kind, "Namespaced")
	return kind
}

// Decode converts schemaless JSON to a struct.
func Decode(value, into any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(text, into)
}

// DecodeSpec converts an object's spec to a struct.
func DecodeSpec(object *unstructured.Unstructured, into any) error {
	return Decode(object.Object["spec"], into)
}

// definition describes one CRD.
type definition struct {
	kind       schema.GroupKind
	shortName  string
	namespaced bool
	versions   []string     // the stored version is first
	spec       reflect.Type // nil if the engine does not model the kind
	columns    []apiextensionsv1.CustomResourceColumnDefinition
}

// CRDs returns Kyverno's CRDs. They are shared, and must not be changed.
var CRDs = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, d := range definitions() {
		crds = append(crds, d.crd())
	}
	return crds
})

func definitions() []definition {
	type column = apiextensionsv1.CustomResourceColumnDefinition
	age := column{Name: "AGE", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	const ready = `.status.conditions[?(@.type == "Ready")]`
	ruleColumns := []column{
		{Name: "ADMISSION", Type: "boolean", JSONPath: ".spec.admission"},
		{Name: "BACKGROUND", Type: "boolean", JSONPath: ".spec.background"},
		{Name: "READY", Type: "string", JSONPath: ready + ".status"},
		age,
		{Name: "MESSAGE", Type: "string", JSONPath: ready + ".message"},
	}
	celColumns := []column{age, {Name: "READY", Type: "string", JSONPath: ".status.conditionStatus.ready"}}
	v1, v2, cel := []string{"v1", "v2beta1"}, []string{"v2", "v2beta1"}, []string{"v1beta1", "v1", "v1alpha1"}

	all := []definition{
		{ClusterPolicy, "cpol", false, v1, reflect.TypeFor[PolicySpec](), ruleColumns},
		{Policy, "pol", true, v1, reflect.TypeFor[PolicySpec](), ruleColumns},
		{Exception, "polex", true, v2, reflect.TypeFor[ExceptionSpec](), nil},
		{CELException, "", true, cel, reflect.TypeFor[CELExceptionSpec](), nil},
		{GlobalContextEntry, "gctxentry", false, []string{"v2beta1", "v2", "v2alpha1"}, nil, nil},
		{CleanupPolicy, "cleanpol", true, v2, nil, nil},
		{ClusterCleanup, "ccleanpol", false, v2, nil, nil},
	}
	for _, d := range []definition{
		{ValidatingPolicy, "vpol", false, cel, reflect.TypeFor[ValidatingPolicySpec](), celColumns},
		{MutatingPolicy, "mpol", false, cel, reflect.TypeFor[MutatingPolicySpec](), celColumns},
		{GeneratingPolicy, "gpol", false, cel, nil, nil},
		{ImagePolicy, "ivpol", false, cel, nil, celColumns},
		{DeletingPolicy, "dpol", false, cel, nil, celColumns},
	} {
		all = append(all, d, definition{Namespaced(d.kind), "n" + d.shortName, true, cel[:2], d.spec, d.columns})
	}
	return all
}

func (d definition) crd() *apiextensionsv1.CustomResourceDefinition {
	spec := crdschema.AnyObject()
	if d.spec != nil {
		spec = crdschema.Of(d.spec, crdschema.Options{Replace: replaceSchema, Adjust: adjustSchema})
	}
	props := crdschema.Props{Type: "object", Required: []string{"spec"}, Properties: map[string]crdschema.Props{
		"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec, "status": crdschema.AnyObject(),
	}}
	plural := strings.ToLower(d.kind.Kind) + "s"
	if stem, ok := strings.CutSuffix(plural, "ys"); ok {
		plural = stem + "ies"
	}
	crd := crdschema.NewCRD(d.kind.WithVersion(d.versions[0]), plural, props)
	if !d.namespaced {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	if d.shortName != "" {
		crd.Spec.Names.ShortNames, crd.Spec.Names.Categories = []string{d.shortName}, []string{"kyverno"}
	}
	stored := &crd.Spec.Versions[0]
	stored.AdditionalPrinterColumns = d.columns
	stored.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	for _, name := range d.versions[1:] {
		version := crd.Spec.Versions[0]
		version.Name, version.Storage = name, false
		crd.Spec.Versions = append(crd.Spec.Versions, version)
	}
	return crd
}

func replaceSchema(t reflect.Type, outer []reflect.Type) (crdschema.Props, bool) {
	isNestedLoop := t.Kind() == reflect.Slice && slices.Contains(outer, t.Elem())
	switch {
	case t.Kind() == reflect.Interface, t == reflect.TypeFor[Conditions](), isNestedLoop:
		return crdschema.Props{XPreserveUnknownFields: new(true)}, true
	case t == reflect.TypeFor[ImageVerification]():
		return crdschema.AnyObject(), true
	case t == reflect.TypeFor[Operation]():
		return crdschema.Props{Type: "string", Enum: crdschema.Enum("CREATE", "CONNECT", "UPDATE", "DELETE")}, true
	case t.Name() == "ValidationAction":
		return crdschema.Props{Type: "string", Enum: crdschema.Enum("Deny", "Audit", "Warn")}, true
	}
	return crdschema.Props{}, false
}

// adjustSchema adds the defaults that a struct's fields have in their tags.
func adjustSchema(t reflect.Type, object *crdschema.Props) {
	for _, field := range reflect.VisibleFields(t) {
		if value, ok := field.Tag.Lookup("default"); ok {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := object.Properties[name]
			property.Default = &apiextensionsv1.JSON{Raw: []byte(value)}
			object.Properties[name] = property
		}
	}
}
