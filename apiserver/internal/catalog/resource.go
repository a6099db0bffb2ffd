// Package catalog is the table of API resources. For each kind and version it has the names, the strategies
// that validate writes, and the conversions.
//
// An object has three forms. Clients send and receive the served version that their request names. Strategies
// and admission work on the internal version. The store holds the storage version.
package catalog

import (
	"context"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

// Object is an API object with metadata.
type Object = managedfields.Object

// Strategies maps a subresource's name, such as "status", to its update strategy.
type Strategies = map[string]rest.RESTUpdateStrategy

// Resource is a kind in one served version. It never changes, and is shared between clusters.
type Resource struct {
	Kind        schema.GroupVersionKind
	StorageKind schema.GroupVersionKind
	Plural      string
	Singular    string
	ListKind    string
	ShortNames  []string
	Categories  []string
	Namespaced  bool

	Strategy     rest.RESTCreateUpdateStrategy
	Subresources Strategies
	// Scale is nil unless the kind has that subresource.
	Scale *Scale
	// ReturnsDeleted is true if a delete request returns the object instead of a Status.
	ReturnsDeleted bool
	// DeprecationWarning is sent with every response if this version is deprecated.
	DeprecationWarning string
	// Versions lists the served versions of the kind, with the preferred version first.
	Versions []*Resource
	Types    schemas.Versions
	// CRD is nil for a built-in kind.
	CRD *CompiledCRD

	scheme       managedfields.Scheme
	hub          schema.GroupVersion
	attributes   func(runtime.Object) (labels.Set, fields.Set, error)
	columns      []apiextensionsv1.CustomResourceColumnDefinition
	simpleSchema func() *simpleSchema // set only for a custom resource
	trackers     sync.Map             // by subresource
}

// GroupVersionResource returns the resource's name as it appears in URLs.
func (r *Resource) GroupVersionResource() schema.GroupVersionResource {
	return r.Kind.GroupVersion().WithResource(r.Plural)
}

// GroupResource returns the resource's name as it appears in errors.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Kind.Group, Resource: r.Plural}
}

// UpdateStrategy returns the strategy for a subresource. Without such a strategy, it returns the strategy of
// the whole object.
func (r *Resource) UpdateStrategy(subresource string) rest.RESTUpdateStrategy {
	if strategy, ok := r.Subresources[subresource]; ok {
		return strategy
	}
	return r.Strategy
}

// GarbageCollectionPolicy returns what happens to an object's dependents if its deletion gives no propagation
// policy.
func (r *Resource) GarbageCollectionPolicy(ctx context.Context) rest.GarbageCollectionPolicy {
	if strategy, ok := r.Strategy.(rest.GarbageCollectionDeleteStrategy); ok {
		return strategy.DefaultGarbageCollectionPolicy(ctx)
	}
	return rest.DeleteDependents
}

// Tracker returns the managedFields tracker for writes to a subresource, or to the whole object if
// subresource is empty.
func (r *Resource) Tracker(subresource string) managedfields.Tracker {
	if tracker, ok := r.trackers.Load(subresource); ok {
		return tracker.(managedfields.Tracker)
	}
	tracker := managedfields.Tracker{Kind: r.Kind, Hub: r.hub, Subresource: subresource, Scheme: r.scheme, Types: r.Types, Cache: &managedfields.FieldSetCache{}}
	switch strategy := r.UpdateStrategy(subresource).(type) {
	case rest.ResetFieldsFilterStrategy:
		tracker.Ignored = strategy.GetResetFieldsFilter()
	case rest.ResetFieldsStrategy:
		tracker.Ignored = fieldpath.NewExcludeFilterSetMap(strategy.GetResetFields())
	}
	r.trackers.Store(subresource, tracker)
	return tracker
}

// ObjectInterfaces returns what admission needs to convert the resource's objects.
func (r *Resource) ObjectInterfaces() admission.ObjectInterfaces {
	return &admission.RuntimeObjectInterfaces{
		ObjectCreater: r.scheme, ObjectTyper: r.scheme, ObjectDefaulter: r.scheme, ObjectConvertor: r.scheme,
		EquivalentResourceMapper: equivalentResources{r},
	}
}

// equivalentResources tells admission which other versions of a kind a rule with matchPolicy Equivalent
// covers.
type equivalentResources struct{ *Resource }

func (e equivalentResources) EquivalentResourcesFor(_ schema.GroupVersionResource, subresource string) []schema.GroupVersionResource {
	var resources []schema.GroupVersionResource
	for _, version := range e.Versions {
		if resource := version.GroupVersionResource(); !e.KindFor(resource, subresource).Empty() {
			resources = append(resources, resource)
		}
	}
	return resources
}

func (e equivalentResources) KindFor(resource schema.GroupVersionResource, subresource string) schema.GroupVersionKind {
	for _, version := range e.Versions {
		switch {
		case version.GroupVersionResource() != resource:
		case subresource == "" || version.Subresources[subresource] != nil:
			return version.Kind
		case subresource == "scale" && version.Scale != nil:
			return ScaleKind
		}
	}
	return schema.GroupVersionKind{}
}
