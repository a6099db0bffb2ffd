package apiserver

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// byKind returns the served resource for a kind, or nil. An empty version means the preferred version.
func (r Reader) byKind(kind schema.GroupVersionKind) *catalog.Resource {
	if resource := catalog.Builtin().ByKind(kind); resource != nil {
		return resource
	}
	if definition := r.compile(r.definitionOf(kind.GroupKind())); definition != nil {
		return definition.Version(kind.Version)
	}
	return nil
}

// byResource returns the resource that a URL names, or nil.
func (r Reader) byResource(resource schema.GroupVersionResource) *catalog.Resource {
	if found := catalog.Builtin().ByResource(resource); found != nil {
		return found
	}
	crd, _ := r.Get(RefIn(definitionKind, "", resource.GroupResource().String())).(*apiextensionsv1.CustomResourceDefinition)
	if definition := r.compile(crd); definition != nil {
		return definition.Version(resource.Version)
	}
	return nil
}

// servedResources returns the built-in resources, followed by the custom resources.
func (r Reader) served() []*catalog.Resource {
	resources := slices.Clone(catalog.Builtin().All)
	for _, object := range r.List(definitionKind, "") {
		if definition := r.compile(object.(*apiextensionsv1.CustomResourceDefinition)); definition != nil {
			resources = append(resources, definition.Resources...)
		}
	}
	return resources
}

// crdFor returns the established CRD of a kind, or nil.
func (r Reader) definitionOf(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range r.view.Tagged(r.cluster + kindTag + kind.String()) {
		return crd.(*apiextensionsv1.CustomResourceDefinition)
	}
	return nil
}

type compiledDefinition struct {
	from       *apiextensionsv1.CustomResourceDefinition
	definition *catalog.Definition
}

// compileCRD returns the compiled form of a stored CRD, or nil if the CRD is nil or not established.
func (r Reader) compile(crd *apiextensionsv1.CustomResourceDefinition) *catalog.Definition {
	if crd == nil || !established(crd) {
		return nil
	}
	if last, ok := r.compiled.Load(crd.Name); ok && last.(compiledDefinition).from == crd {
		return last.(compiledDefinition).definition
	}
	definition, ok := compiledFrom.Get(crd)
	if !ok {
		definition, _ = catalog.Compile(crd) // a CRD that does not compile is never established
		compiledFrom.Put(crd, definition, 1)
	}
	r.compiled.Store(crd.Name, compiledDefinition{crd, definition})
	return definition
}

// compiledByAddress caches compiled CRDs by the address of the stored CRD. A copied cluster shares those
// objects with its original, so it does not even have to hash them.
var compiledFrom = lru.New[*apiextensionsv1.CustomResourceDefinition, *catalog.Definition](64)

func established(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}

func definedKind(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind}
}
