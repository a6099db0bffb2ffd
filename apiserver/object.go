package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/objectref"
)

// Object is a stored object: a k8s.io/api type in its kind's storage version (autoscaling/v2 for HPAs), or
// *unstructured.Unstructured for a custom resource. Its apiVersion and kind are always set. Stored objects
// are shared, so copy an object before changing it.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Ref identifies an object, independently of its API version.
type Ref = objectref.Ref

// RefIn returns the Ref of the object with the given kind, namespace and name.
func RefIn(kind schema.GroupKind, namespace, name string) Ref {
	return objectref.In(kind, namespace, name)
}

// RefTo returns the Ref of an object. The object's kind must be set.
func RefTo(object Object) Ref { return objectref.To(object) }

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
