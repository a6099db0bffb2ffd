package apiserver

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/store"
)

// Reader looks up objects. Each list is a new slice of shared objects, sorted by kind, namespace and name.
type Reader struct {
	view          *store.View
	cluster       string
	apis          *servedAPIs
	builtinTables map[schema.GroupKind]string
	// compiledCRDs holds, by CRD name, the version of each CRD that was last compiled for this cluster.
	compiledCRDs *sync.Map
}

// Resource describes a kind in one of its served versions.
type Resource struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Namespaced bool
	Custom     bool // defined by a CustomResourceDefinition
	Scalable   bool
}

// Get returns an object, or nil.
func (r Reader) Get(ref Ref) Object {
	object, _ := r.view.Get(r.key(ref)).(Object)
	return object
}

// List returns the objects of a kind in one namespace, or in all namespaces if namespace is empty.
func (r Reader) List(kind schema.GroupKind, namespace string) []Object {
	return collect(r.view.Scan(r.table(kind), namespace))
}

// Select is like List, but returns only the objects whose labels match the selector.
func (r Reader) Select(kind schema.GroupKind, namespace string, selector labels.Selector) []Object {
	var objects []Object
	for _, value := range r.view.Scan(r.table(kind), namespace) {
		if object := value.(Object); selector.Matches(labels.Set(object.GetLabels())) {
			objects = append(objects, object)
		}
	}
	return objects
}

// Owned returns the objects, of any kind, that have an owner reference to uid.
func (r Reader) Owned(uid types.UID) []Object {
	return r.tagged(ownerTag, string(uid))
}

// Indexed returns the objects for which Config.Index returned term.
func (r Reader) Indexed(term string) []Object {
	return r.tagged(termTag, term)
}

// Resources returns every stored kind in each of its served versions, with the preferred version first.
func (r Reader) Resources() []Resource {
	served := r.servedResources()
	resources := make([]Resource, len(served))
	for i, resource := range served {
		resources[i] = describe(resource)
	}
	return resources
}

// Resource finds a served kind. An empty version means the preferred version.
func (r Reader) Resource(kind schema.GroupVersionKind) (Resource, bool) {
	resource := r.byKind(kind)
	if resource == nil {
		return Resource{}, false
	}
	return describe(resource), true
}

// HasStatusSubresource reports whether a kind is served with a status subresource.
func (r Reader) HasStatusSubresource(kind schema.GroupVersionKind) bool {
	resource := r.byKind(kind)
	return resource != nil && resource.Subresources["status"] != nil
}

// Resolve finds a resource by any name that kubectl accepts: "deploy", "Deployment", "deployments.apps" or
// "Deployment.v1.apps".
func (r Reader) Resolve(name string) (Resource, bool) {
	name, qualifier, _ := strings.Cut(strings.ToLower(name), ".")
	served := r.servedResources()
	byName := func(r *catalog.Resource) bool {
		return name == r.Plural || name == r.Singular || strings.EqualFold(name, r.Kind.Kind)
	}
	byShortName := func(r *catalog.Resource) bool { return slices.Contains(r.ShortNames, name) }
	for _, named := range []func(*catalog.Resource) bool{byName, byShortName} {
		for _, resource := range served {
			if named(resource) && matchesQualifier(qualifier, resource.Kind) {
				return describe(resource), true
			}
		}
	}
	return Resource{}, false
}

// Unstructured returns a deep copy of an object as the API serves it in apiVersion. An empty apiVersion means
// the object's own version.
func (r Reader) Unstructured(object Object, apiVersion string) (*unstructured.Unstructured, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	if typed := catalog.Builtin().ByType(object); typed != nil {
		kind = typed.Kind
	}
	if apiVersion != "" {
		kind = schema.FromAPIVersionAndKind(apiVersion, kind.Kind)
	}
	var served runtime.Object = object
	if resource := r.byKind(kind); resource != nil {
		var err error
		if served, err = resource.ToServed(object); err != nil {
			return nil, err
		}
	} else if kind != object.GetObjectKind().GroupVersionKind() {
		return nil, noSuchKind(kind)
	}
	if u, ok := served.(*unstructured.Unstructured); ok {
		return u.DeepCopy(), nil
	}
	content, err := jsonvalue.Encode(served, nil)
	return &unstructured.Unstructured{Object: content}, err
}

// UnknownFields returns the paths of the fields in a manifest that are not in its kind's schema.
func (r Reader) UnknownFields(manifest *unstructured.Unstructured) []string {
	resource := r.byKind(manifest.GroupVersionKind())
	if resource == nil {
		return nil
	}
	decoded, _ := resource.DecodeObject(manifest) // a decoding error is reported when the manifest is written
	var paths []string
	for _, dropped := range decoded.Dropped {
		if path, err := strconv.Unquote(strings.TrimPrefix(dropped.Error(), "unknown field ")); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// matchesQualifier reports whether the part after the first dot of a resource name matches a kind. That part
// may be empty, the group, a prefix of the group, or the version and group.
func matchesQualifier(qualifier string, kind schema.GroupVersionKind) bool {
	return qualifier == "" || strings.HasPrefix(kind.Group+".", qualifier+".") || qualifier == kind.Version+"."+kind.Group ||
		(qualifier == kind.Version && kind.Group == "")
}

func describe(r *catalog.Resource) Resource {
	return Resource{
		Kind: r.Kind, Plural: r.Plural,
		Namespaced: r.Namespaced, Custom: r.CRD != nil, Scalable: r.Scale != nil,
	}
}
