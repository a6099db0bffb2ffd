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
	if resource := r.apis.builtin.ByKind(kind); resource != nil {
		return resource
	}
	if compiled := r.compileCRD(r.crdFor(kind.GroupKind())); compiled != nil {
		return compiled.Version(kind.Version)
	}
	return nil
}

// byResource returns the resource that a URL names, or nil.
func (r Reader) byResource(resource schema.GroupVersionResource) *catalog.Resource {
	if found := r.apis.builtin.ByResource(resource); found != nil {
		return found
	}
	crd, _ := r.Get(RefIn(crdKind, "", resource.GroupResource().String())).(*apiextensionsv1.CustomResourceDefinition)
	if compiled := r.compileCRD(crd); compiled != nil {
		return compiled.Version(resource.Version)
	}
	return nil
}

// servedResources returns the built-in resources, followed by the custom resources.
func (r Reader) servedResources() []*catalog.Resource {
	resources := slices.Clone(r.apis.builtin.All)
	for _, object := range r.List(crdKind, "") {
		if compiled := r.compileCRD(object.(*apiextensionsv1.CustomResourceDefinition)); compiled != nil {
			resources = append(resources, compiled.Resources...)
		}
	}
	return resources
}

// crdFor returns the established CRD of a kind, or nil.
func (r Reader) crdFor(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range r.view.Tagged(r.cluster + kindTag + kind.String()) {
		return crd.(*apiextensionsv1.CustomResourceDefinition)
	}
	return nil
}

type compiledCRDEntry struct {
	from     *apiextensionsv1.CustomResourceDefinition
	compiled *catalog.CompiledCRD
}

// compileCRD returns the compiled form of a stored CRD, or nil if the CRD is nil or not established.
func (r Reader) compileCRD(crd *apiextensionsv1.CustomResourceDefinition) *catalog.CompiledCRD {
	if crd == nil || !established(crd) {
		return nil
	}
	if last, ok := r.compiledCRDs.Load(crd.Name); ok && last.(compiledCRDEntry).from == crd {
		return last.(compiledCRDEntry).compiled
	}
	compiled, ok := compiledByAddress.Get(crd)
	if !ok {
		compiled, _ = catalog.Compile(crd) // a CRD that does not compile is never established
		compiledByAddress.Put(crd, compiled, 1)
	}
	r.compiledCRDs.Store(crd.Name, compiledCRDEntry{crd, compiled})
	return compiled
}

// compiledByAddress caches compiled CRDs by the address of the stored CRD. A copied cluster shares those
// objects with its original, so it does not even have to hash them.
var compiledByAddress = lru.New[*apiextensionsv1.CustomResourceDefinition, *catalog.CompiledCRD](64)

func established(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}

func kindOfCRD(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind}
}
