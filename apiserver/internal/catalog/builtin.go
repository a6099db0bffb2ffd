package catalog

import (
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/capabilities"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

// The categories that kubectl expands.
const (
	all        = "all"
	extensions = "api-extensions"
)

type group struct {
	name     string
	versions []string // the storage version comes first; nil means just v1
	rows     []row
}

type row struct {
	kind     string
	short    string // short names, separated by spaces
	category string
	warning  string
	strategy rest.RESTCreateUpdateStrategy
	status   rest.RESTUpdateStrategy
	more     Strategies
	// fields returns the fields that field selectors may use. It is nil if they are only the name and namespace.
	fields         func(runtime.Object) (labels.Set, fields.Set, error)
	scalable       bool
	returnsDeleted bool
	storedInCore   bool
}

// Registry holds the built-in resources.
type Registry struct {
	// All lists the resources in discovery order, with each kind's preferred version first.
	All        []*Resource
	byKind     map[schema.GroupVersionKind]*Resource
	byResource map[schema.GroupVersionResource]*Resource
	byType     map[reflect.Type]*Resource
}

// Builtin returns the registry of built-in resources.
var Builtin = sync.OnceValue(func() *Registry { return newRegistry(groups()) })

func newRegistry(table []group) *Registry {
	// Validation reads this global to decide whether a container may be privileged. All common installations pass
	// --allow-privileged.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	t := &Registry{
		byKind:     map[schema.GroupVersionKind]*Resource{},
		byResource: map[schema.GroupVersionResource]*Resource{},
		byType:     map[reflect.Type]*Resource{},
	}
	for _, g := range table {
		if g.versions == nil {
			g.versions = []string{"v1"}
		}
		for _, version := range g.versions {
			for _, r := range g.rows {
				if at := (schema.GroupVersion{Group: g.name, Version: version}); Scheme.Recognizes(at.WithKind(r.kind)) {
					t.add(r.resource(at, g.versions[0]))
				}
			}
		}
	}
	for _, r := range t.All {
		stored := t.byKind[r.StorageKind]
		r.Versions, r.Types = stored.Versions, stored.Types
	}
	return t
}

func (t *Registry) add(r *Resource) {
	t.All = append(t.All, r)
	t.byKind[r.Kind], t.byResource[r.GroupVersionResource()], t.byType[reflect.TypeOf(r.Empty())] = r, r, r
	if preferred := r.Kind.GroupKind().WithVersion(""); t.byKind[preferred] == nil {
		t.byKind[preferred] = r
	}
	stored := t.byKind[r.StorageKind]
	stored.Versions = append(stored.Versions, r)
	stored.Types[r.Kind] = sync.OnceValues(func() (typed.ParseableType, error) {
		name, err := Scheme.ToOpenAPIDefinitionName(r.Kind)
		if err != nil {
			return typed.ParseableType{}, err
		}
		return schemas.Builtin(name)
	})
}

// ByKind returns a resource, or nil. An empty version means the preferred version.
func (t *Registry) ByKind(kind schema.GroupVersionKind) *Resource { return t.byKind[kind] }

// ByResource returns the resource that a URL names, or nil.
func (t *Registry) ByResource(resource schema.GroupVersionResource) *Resource {
	return t.byResource[resource]
}

// ByType returns the resource of a typed object, or nil.
func (t *Registry) ByType(object runtime.Object) *Resource { return t.byType[reflect.TypeOf(object)] }

func (r row) resource(version schema.GroupVersion, storedVersion string) *Resource {
	kind := version.WithKind(r.kind)
	plural, singular := meta.UnsafeGuessKindToResource(kind)
	resource := &Resource{
		Kind: kind, StorageKind: kind.GroupKind().WithVersion(storedVersion),
		Plural: plural.Resource, Singular: singular.Resource, ListKind: r.kind + "List",
		ShortNames: strings.Fields(r.short), Categories: strings.Fields(r.category), Namespaced: r.strategy.NamespaceScoped(),
		Strategy: r.strategy, Subresources: Strategies{}, ReturnsDeleted: r.returnsDeleted, DeprecationWarning: r.warning, Types: schemas.Versions{},
		scheme: Scheme, hub: schema.GroupVersion{Group: version.Group, Version: runtime.APIVersionInternal}, attributes: r.fields,
	}
	if r.storedInCore {
		resource.StorageKind.Group = ""
	}
	if r.status != nil {
		resource.Subresources["status"] = r.status
	}
	for name, strategy := range r.more {
		resource.Subresources[name] = strategy
	}
	if r.scalable {
		resource.Scale = &Scale{replicas: []string{"spec", "replicas"}}
	}
	return resource
}
