package catalog

import (
	"bytes"
	"errors"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Empty returns an object in the served version with only its apiVersion and kind set.
func (r *Resource) Empty() Object {
	object, err := r.scheme.New(r.Kind)
	if err != nil {
		panic(err) // the built-in table lists a kind that the scheme lacks
	}
	object.GetObjectKind().SetGroupVersionKind(r.Kind)
	return object.(Object)
}

// Default fills in the fields that a served object leaves out.
func (r *Resource) Default(served Object) { r.scheme.Default(served) }

// ToInternal converts an object from the served version to the internal version. The result shares memory
// with the argument.
func (r *Resource) ToInternal(served Object) (Object, error) {
	if crd, ok := served.(*apiextensionsv1.CustomResourceDefinition); ok && shortcuts.Enabled() && hasOneSchema(crd) {
		return r.crdToInternal(crd)
	}
	return r.convert(served, r.hub.WithKind(r.Kind.Kind))
}

// FromInternal converts an object from the internal version to the served version. The result shares memory
// with the argument.
func (r *Resource) FromInternal(internal Object) (Object, error) { return r.convert(internal, r.Kind) }

// ToServed returns a stored object in the served version. The result may be the stored object itself.
func (r *Resource) ToServed(stored Object) (Object, error) {
	current := stored.GetObjectKind().GroupVersionKind() == r.Kind
	if r.CRD != nil {
		if current && !r.CRD.hasDefaults {
			return stored, nil
		}
		// Defaults that were added to the CRD after the object was written apply on read.
		object := stored.DeepCopyObject().(Object)
		r.scheme.Default(object)
		return r.convert(object, r.Kind)
	}
	if current {
		return stored, nil
	}
	internal, err := r.ToInternal(stored.DeepCopyObject().(Object))
	if err != nil {
		return nil, err
	}
	return r.FromInternal(internal)
}

// ToStored converts an internal object to the storage version and defaults it. It also drops whatever saving
// would lose, such as fractions of a second.
//
// The argument previous is the stored object that a write to subresource replaces, or nil. The result may
// share memory with previous.
func (r *Resource) ToStored(internal, previous Object, subresource string) (Object, error) {
	object, err := r.convert(internal, r.StorageKind)
	if err != nil {
		return nil, err
	}
	r.scheme.Default(object)
	if !FitsInStorage(object) {
		return nil, errTooLarge
	}
	if r.CRD != nil {
		return object, nil
	}
	if shortcuts.Enabled() && canShareSpec(object, previous, subresource) {
		return r.roundTripSharingSpec(object, previous)
	}
	return r.roundTrip(object)
}

func (r *Resource) roundTrip(object Object) (Object, error) {
	data, err := object.(protoMessage).Marshal()
	if err != nil {
		return nil, err
	}
	return r.Unmarshal(data)
}

// Unmarshal decodes a built-in object from the protobuf of its storage version.
func (r *Resource) Unmarshal(data []byte) (Object, error) {
	stored := r.Versions[0].Empty()
	if err := stored.(protoMessage).Unmarshal(data); err != nil {
		return nil, err
	}
	// Protobuf does not keep the kind of a volume claim template, so Kubernetes restores it on every read.
	if set, ok := stored.(*appsv1.StatefulSet); ok {
		for i := range set.Spec.VolumeClaimTemplates {
			set.Spec.VolumeClaimTemplates[i].SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolumeClaim"})
		}
	}
	return stored, nil
}

// maxStoredSize is etcd's default limit on the size of one object, 1.5 MiB.
const maxStoredSize = 3 << 19

var errTooLarge = errors.New("etcdserver: request is too large")

// FitsInStorage reports whether an object in its storage version is small enough to be stored.
func FitsInStorage(object Object) bool {
	if encodable, ok := object.(protoMessage); ok {
		return encodable.Size() <= maxStoredSize
	}
	return jsonSize(object.(*unstructured.Unstructured).Object) <= maxStoredSize
}

const punctuation = 2

func fieldSize(key string, value any) int { return len(key) + jsonSize(value) + 2*punctuation }

// jsonSize estimates the length of a value's JSON, which is much cheaper than encoding the value.
func jsonSize(value any) int {
	size := punctuation
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			size += jsonSize(item) + 1
		}
	case map[string]any:
		for key, item := range v {
			size += fieldSize(key, item)
		}
	}
	return size
}

// protoMessage is implemented by every built-in type.
type protoMessage interface {
	Size() int
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (r *Resource) convert(object Object, kind schema.GroupVersionKind) (Object, error) {
	if r.CRD != nil {
		return r.CRD.convert(object.(*unstructured.Unstructured), kind.GroupVersion())
	}
	converted, err := Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	if err := Scheme.Convert(object, converted, nil); err != nil {
		return nil, err
	}
	if kind.Version != runtime.APIVersionInternal {
		converted.GetObjectKind().SetGroupVersionKind(kind)
	}
	return converted.(Object), nil
}

// Equal reports whether two stored objects have the same saved form.
func Equal(a, b Object) bool {
	first, ok := a.(protoMessage)
	if !ok {
		return reflect.DeepEqual(a, b)
	}
	if first.Size() != b.(protoMessage).Size() {
		return false
	}
	firstData, err := first.Marshal()
	if err != nil {
		return false
	}
	secondData, err := b.(protoMessage).Marshal()
	return err == nil && bytes.Equal(firstData, secondData)
}

// ShallowCopy returns a copy of an object whose metadata fields can be set. Everything else is shared with
// the original.
func ShallowCopy(object Object) Object {
	if u, ok := object.(*unstructured.Unstructured); ok {
		content := maps.Clone(u.Object)
		if metadata, ok := content["metadata"].(map[string]any); ok {
			content["metadata"] = maps.Clone(metadata)
		}
		return &unstructured.Unstructured{Object: content}
	}
	original := reflect.ValueOf(object).Elem()
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	return clone.Interface().(Object)
}

// WithoutManagedFields returns a shallow copy of an object without its managedFields.
func WithoutManagedFields(object Object) Object {
	bare := ShallowCopy(object)
	bare.SetManagedFields(nil)
	return bare
}
