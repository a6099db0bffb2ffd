// Package catalog is the table of resources: for each kind and version, its
// names, its rules, and how its objects pass between three forms.
//
// An object is served in the version that a request names, is judged by
// strategies and admission in its internal form, and is kept in its stored one.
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

// Strategies gives, by name, the rules of the subresources that replace part of an object.
type Strategies = map[string]rest.RESTUpdateStrategy

// Resource is a kind in one served version. It never changes, and is shared between clusters.
type Resource struct {
	Kind       schema.GroupVersionKind
	Stored     schema.GroupVersionKind
	Plural     string
	Singular   string
	ListKind   string
	ShortNames []string
	Categories []string
	Namespaced bool

	Strategy     rest.RESTCreateUpdateStrategy
	Subresources Strategies
	// Scale is nil unless the kind has that subresource.
	Scale *Scale
	// ReturnsDeleted says that a deletion answers with the object instead of a Status.
	ReturnsDeleted bool
	// Warning is sent with every answer, if the version is deprecated.
	Warning string
	// Versions lists the kind's resources, this one included, the preferred one first.
	Versions []*Resource
	Types    schemas.Versions
	// Definition is nil for a built-in kind.
	Definition *Definition

	scheme     managedfields.Scheme
	hub        schema.GroupVersion
	attributes func(runtime.Object) (labels.Set, fields.Set, error)
	columns    []apiextensionsv1.CustomResourceColumnDefinition
	shape      func() *shape // of a custom resource
	trackers   sync.Map      // by subresource
}

// GroupVersionResource names the resource as its URL does.
func (r *Resource) GroupVersionResource() schema.GroupVersionResource {
	return r.Kind.GroupVersion().WithResource(r.Plural)
}

// GroupResource names the resource as errors do.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Kind.Group, Resource: r.Plural}
}

// UpdateStrategy returns the rules for writing a subresource, or the object itself.
func (r *Resource) UpdateStrategy(subresource string) rest.RESTUpdateStrategy {
	if strategy, ok := r.Subresources[subresource]; ok {
		return strategy
	}
	return r.Strategy
}

// CollectionPolicy says what becomes of an object's dependents if its deletion does not.
func (r *Resource) CollectionPolicy(ctx context.Context) rest.GarbageCollectionPolicy {
	if strategy, ok := r.Strategy.(rest.GarbageCollectionDeleteStrategy); ok {
		return strategy.DefaultGarbageCollectionPolicy(ctx)
	}
	return rest.DeleteDependents
}

// Tracker returns what tracks field ownership for writes to a subresource, or to the object itself.
func (r *Resource) Tracker(subresource string) managedfields.Tracker {
	if tracker, ok := r.trackers.Load(subresource); ok {
		return tracker.(managedfields.Tracker)
	}
	tracker := managedfields.Tracker{Kind: r.Kind, Hub: r.hub, Subresource: subresource, Scheme: r.scheme, Types: r.Types, Precedents: &managedfields.Precedents{}}
	switch strategy := r.UpdateStrategy(subresource).(type) {
	case rest.ResetFieldsFilterStrategy:
		tracker.Ignored = strategy.GetResetFieldsFilter()
	case rest.ResetFieldsStrategy:
		tracker.Ignored = fieldpath.NewExcludeFilterSetMap(strategy.GetResetFields())
	}
	r.trackers.Store(subresource, tracker)
	return tracker
}

// ObjectInterfaces is what admission needs in order to convert the resource's objects.
func (r *Resource) ObjectInterfaces() admission.ObjectInterfaces {
	return &admission.RuntimeObjectInterfaces{
		ObjectCreater: r.scheme, ObjectTyper: r.scheme, ObjectDefaulter: r.scheme, ObjectConvertor: r.scheme,
		EquivalentResourceMapper: equivalents{r},
	}
}

// equivalents tells admission that a rule for one version of a kind covers the others.
type equivalents struct{ *Resource }

func (e equivalents) EquivalentResourcesFor(_ schema.GroupVersionResource, subresource string) []schema.GroupVersionResource {
	var resources []schema.GroupVersionResource
	for _, version := range e.Versions {
		if resource := version.GroupVersionResource(); !e.KindFor(resource, subresource).Empty() {
			resources = append(resources, resource)
		}
	}
	return resources
}

func (e equivalents) KindFor(resource schema.GroupVersionResource, subresource string) schema.GroupVersionKind {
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
