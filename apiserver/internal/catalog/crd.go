package catalog

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/kube-openapi/pkg/spec3"
	openapiutil "k8s.io/kube-openapi/pkg/util"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// CompiledCRD holds the resources, schemas and strategies that are built from a CustomResourceDefinition.
type CompiledCRD struct {
	// Source is the CRD, reduced to its name, spec and accepted names.
	Source *apiextensionsv1.CustomResourceDefinition
	// Hash is the SHA-256 of Source.
	Hash [sha256.Size]byte
	// Resources lists the served versions, with the preferred version first.
	Resources []*Resource
	// Storage is the storage version, which does not have to be served.
	Storage *Resource

	structures  map[string]*structuralschema.Structural
	hasDefaults bool
}

// compiledByHash caches compiled CRDs for all clusters.
var compiledByHash = lru.New[[sha256.Size]byte, *CompiledCRD](1024)

// Compile builds the resources that an established CRD serves.
func Compile(crd *apiextensionsv1.CustomResourceDefinition) (*CompiledCRD, error) {
	source := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}, Spec: crd.Spec}
	source.Spec.Names, source.Status.AcceptedNames = crd.Status.AcceptedNames, crd.Status.AcceptedNames
	content, err := source.Marshal()
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(content)
	if found, ok := compiledByHash.Get(hash); ok {
		return found, nil
	}
	d := &CompiledCRD{Source: source, Hash: hash, structures: map[string]*structuralschema.Structural{}}
	if err := d.compile(); err != nil {
		return nil, fmt.Errorf("compiling CustomResourceDefinition %s: %w", crd.Name, err)
	}
	compiledByHash.Put(hash, d, 1)
	return d, nil
}

// Version returns a served version, or nil. An empty name means the preferred version.
func (d *CompiledCRD) Version(name string) *Resource {
	for _, r := range d.Resources {
		if name == "" || r.Kind.Version == name {
			return r
		}
	}
	return nil
}

// OpenAPI returns the OpenAPI v3 document of one version.
func (d *CompiledCRD) OpenAPI(version string) (*spec3.OpenAPI, error) {
	return builder.BuildOpenAPIV3(d.Source, version, builder.Options{IncludeSelectableFields: true})
}

func (d *CompiledCRD) compile() error {
	var every []*Resource
	types := schemas.Versions{}
	for _, v := range d.Source.Spec.Versions {
		r, err := d.compileVersion(v)
		if err != nil {
			return err
		}
		types[r.Kind] = sync.OnceValues(func() (typed.ParseableType, error) { return d.ownershipType(r.Kind) })
		every = append(every, r)
		if v.Served {
			d.Resources = append(d.Resources, r)
		}
		if v.Storage {
			d.Storage = r
		}
	}
	slices.SortFunc(d.Resources, func(a, b *Resource) int {
		return version.CompareKubeAwareVersionStrings(b.Kind.Version, a.Kind.Version)
	})
	for _, r := range every {
		r.StorageKind, r.Versions, r.Types = d.Storage.Kind, d.Resources, types
	}
	return nil
}

func (d *CompiledCRD) ownershipType(kind schema.GroupVersionKind) (typed.ParseableType, error) {
	document, err := d.OpenAPI(kind.Version)
	if err != nil {
		return typed.ParseableType{}, err
	}
	return schemas.FromModels(document.Components.Schemas, openapiutil.ToRESTFriendlyName(kind.GroupVersion().String()+"."+kind.Kind))
}

func (d *CompiledCRD) compileVersion(v apiextensionsv1.CustomResourceDefinitionVersion) (*Resource, error) {
	names := d.Source.Spec.Names
	groupVersion := schema.GroupVersion{Group: d.Source.Spec.Group, Version: v.Name}
	r := &Resource{
		Kind: groupVersion.WithKind(names.Kind), Plural: names.Plural, Singular: names.Singular, ListKind: names.ListKind,
		ShortNames: names.ShortNames, Categories: names.Categories, Namespaced: d.Source.Spec.Scope == apiextensionsv1.NamespaceScoped,
		Subresources: Strategies{}, CRD: d, scheme: customScheme{d}, hub: groupVersion,
		columns: v.AdditionalPrinterColumns,
	}
	if v.Deprecated {
		r.DeprecationWarning = ptr.Deref(v.DeprecationWarning, d.deprecationWarning(r.Kind))
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	visitor := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		d.hasDefaults = d.hasDefaults || s.Default.Object != nil
		return false
	}}
	visitor.Visit(structure)
	if d.hasDefaults {
		structure = structure.DeepCopy()
		if err := defaulting.PruneDefaults(structure); err != nil {
			return nil, err
		}
	}
	d.structures[v.Name] = structure
	return r, d.setStrategies(r, v, &props)
}

func (d *CompiledCRD) setStrategies(r *Resource, v apiextensionsv1.CustomResourceDefinitionVersion, props *apiextensions.JSONSchemaProps) error {
	structure := d.structures[v.Name]
	r.simpleSchema = sync.OnceValue(func() *simpleSchema { return simplifyRoot(structure) })
	var statusValidator validation.SchemaValidator
	var subresources apiextensions.CustomResourceSubresources
	if v.Subresources != nil {
		if err := Scheme.Convert(v.Subresources, &subresources, nil); err != nil {
			return err
		}
	}
	if statusProps, ok := props.Properties["status"]; ok && subresources.Status != nil {
		statusValidator = newFastValidator(sync.OnceValue(func() *simpleSchema { return simplify(new(structure.Properties["status"])) }), &statusProps)
	}
	strategy := customresource.NewStrategy(r.scheme, r.Namespaced, r.Kind, newFastValidator(r.simpleSchema, props), statusValidator,
		structure, subresources.Status, subresources.Scale, v.SelectableFields)
	r.Strategy, r.attributes = strategy, strategy.GetAttrs
	if subresources.Status != nil {
		r.Subresources["status"] = customresource.NewStatusStrategy(strategy)
	}
	if scale := subresources.Scale; scale != nil {
		r.Scale = &Scale{replicas: fieldPath(scale.SpecReplicasPath), observed: fieldPath(scale.StatusReplicasPath)}
		if path := ptr.Deref(scale.LabelSelectorPath, ""); path != "" {
			r.Scale.selector = fieldPath(path)
		}
	}
	return nil
}

// deprecationWarning returns the default warning for a deprecated version.
func (d *CompiledCRD) deprecationWarning(kind schema.GroupVersionKind) string {
	best := kind.Version
	for _, v := range d.Source.Spec.Versions {
		if v.Served && !v.Deprecated && version.CompareKubeAwareVersionStrings(v.Name, best) > 0 {
			best = v.Name
		}
	}
	text := fmt.Sprintf("%s %s is deprecated", kind.GroupVersion(), kind.Kind)
	if best != kind.Version {
		text += fmt.Sprintf("; use %s/%s %s", kind.Group, best, kind.Kind)
	}
	return text
}
