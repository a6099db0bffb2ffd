package controller

import (
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
)

// Object is a pointer to one of Flux's API types. Each of them has a field named Status.
type Object interface {
	apiserver.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Decode converts a stored object to its Go type, without its managedFields. The result shares no memory with the stored
// object. It does not need the world lock.
func Decode[T Object](stored apiserver.Object) (T, error) {
	return decodeAfter[T](stored, decodedObject{})
}

// decodeAfter is like Decode, but shares what is unchanged with the result for an earlier version.
func decodeAfter[T Object](stored apiserver.Object, earlier decodedObject) (T, error) {
	object := reflect.New(reflect.TypeFor[T]().Elem())
	var previous map[string]any
	if earlier.stored != nil && earlier.err == nil {
		previous = fieldsOf(earlier.stored)
		object.Elem().Set(reflect.ValueOf(earlier.typed).Elem())
	}
	if err := jsonvalue.DecodeObject(fieldsOf(stored), previous, object.Interface()); err != nil {
		var none T
		return none, fmt.Errorf("%s is malformed: %w", apiserver.RefTo(stored), err)
	}
	return object.Interface().(T), nil
}

// decodedObject is the result of decoding one version of a stored object.
type decodedObject struct {
	stored apiserver.Object
	typed  apiserver.Object
	err    error
}

// Get returns an object of the home cluster. The result is shared, so copy it before changing it. If the object does
// not exist, the error is a [*NotFoundError].
func Get[T Object](e *Env, ref apiserver.Ref) (T, error) {
	stored := e.Home.Get(ref)
	if stored == nil {
		var none T
		return none, NotFound(ref)
	}
	decoded := e.decoded[ref]
	if decoded.stored != stored {
		typed, err := decodeAfter[T](stored, decoded)
		decoded = decodedObject{stored, typed, err}
		e.decoded[ref] = decoded
	}
	return decoded.typed.(T), decoded.err
}

// NotFoundError says that an object which another refers to does not exist. [apierrors.IsNotFound] is true of it.
type NotFoundError struct{ Ref apiserver.Ref }

// NotFound returns a [*NotFoundError].
func NotFound(ref apiserver.Ref) error { return &NotFoundError{ref} }

func (e *NotFoundError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error of the real controllers' client. They read Secrets and ConfigMaps from the API server, which
// names the resource, and Flux's kinds from a cache, which names the kind.
func (e *NotFoundError) Unwrap() error {
	resource := schema.GroupResource{Group: e.Ref.Group, Resource: e.Ref.Kind}
	if e.Ref.Group == "" {
		resource.Resource = strings.ToLower(e.Ref.Kind) + "s"
	}
	return apierrors.NewNotFound(resource, e.Ref.Name)
}

// fieldsOf returns the content of a custom resource, or nil for any other object. It must not be modified.
func fieldsOf(stored apiserver.Object) map[string]any {
	if custom, ok := stored.(*unstructured.Unstructured); ok {
		return custom.Object
	}
	return nil
}

// IsSuspended reports whether a stored object has spec.suspend set.
func IsSuspended(stored apiserver.Object) bool {
	suspended, _, _ := unstructured.NestedBool(fieldsOf(stored), "spec", "suspend")
	return suspended
}
