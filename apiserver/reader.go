package apiserver

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Reader looks objects up. Lists are fresh slices of shared objects, in order
// of kind, namespace and name.
type Reader struct{}

// Resource describes a kind in one of its served versions.
type Resource struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Singular   string
	ShortNames []string
	Namespaced bool
	Custom     bool // defined by a CustomResourceDefinition
	Scalable   bool
}

// Get returns an object, or nil.
func (r Reader) Get(ref Ref) Object { panic("contract") }

// List returns a kind's objects in one namespace, or in all if it is empty.
func (r Reader) List(kind schema.GroupKind, namespace string) []Object { panic("contract") }

// Select is List for the objects whose labels match.
func (r Reader) Select(kind schema.GroupKind, namespace string, selector labels.Selector) []Object {
	panic("contract")
}

// Owned returns the objects, of any kind, that have an owner reference to uid.
func (r Reader) Owned(uid types.UID) []Object { panic("contract") }

// Indexed returns the objects for which the server's [Index] gave term.
func (r Reader) Indexed(term string) []Object { panic("contract") }

// Resources returns every stored kind in every version that it is served in,
// a kind's preferred version first.
func (r Reader) Resources() []Resource { panic("contract") }

// Resource finds a served kind; an empty version means the preferred one.
func (r Reader) Resource(kind schema.GroupVersionKind) (Resource, bool) { panic("contract") }

// Resolve finds a resource by any name that kubectl takes: "deploy",
// "Deployment", "deployments.apps" or "Deployment.v1.apps".
func (r Reader) Resolve(name string) (Resource, bool) { panic("contract") }

// Unstructured returns a private copy of an object as the API serves it in
// apiVersion; empty means as stored.
func (r Reader) Unstructured(object Object, apiVersion string) (*unstructured.Unstructured, error) {
	panic("contract")
}

// UnknownFields returns the paths of the fields in a manifest that its kind's schema lacks.
func (r Reader) UnknownFields(manifest *unstructured.Unstructured) []string { panic("contract") }
