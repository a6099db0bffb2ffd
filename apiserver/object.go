package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a stored object: a k8s.io/api type in its kind's storage version (autoscaling/v2 for HPAs), or
// *unstructured.Unstructured for a custom resource. Its apiVersion and kind are always set. Stored objects
// are shared, so copy an object before changing it.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Ref identifies an object, independently of its API version.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefIn returns the Ref of the object with the given kind, namespace and name.
func RefIn(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// RefTo returns the Ref of an object. The object's kind must be set.
func RefTo(object Object) Ref {
	return RefIn(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName())
}

// GroupKind returns the group and kind of the referenced object.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String formats the Ref as "Deployment shop/web" or "Namespace shop".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Change is one stored write. Old is nil for a creation, and New is nil for a deletion.
type Change struct {
	Ref         Ref
	Old, New    Object
	Actor       string // the field manager, or else the user agent's first word
	User        string // the user name that admission saw
	Subresource string
	External    bool // whether the write came over HTTP
}

// Latest returns the object after the change or, for a deletion, its last state.
func (c Change) Latest() Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}
