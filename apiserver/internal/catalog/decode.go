package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// StrictJSON decodes JSON. It returns unknown and duplicate fields as an error alongside the object.
var StrictJSON runtime.Decoder = jsonserializer.NewSerializerWithOptions(
	jsonserializer.DefaultMetaFactory, Scheme, Scheme, jsonserializer.SerializerOptions{Strict: true})

// Decoded is a request's object after decoding and defaulting.
type Decoded struct {
	Object Object
	// Dropped has an error for each unknown or duplicate field.
	Dropped []error
}

// Decode reads an object in the served version.
func (r *Resource) Decode(decoder runtime.Decoder, data []byte) (Decoded, error) {
	into := r.Empty()
	if r.CRD != nil {
		into = &unstructured.Unstructured{}
	}
	dropped, err := DecodeInto(decoder, data, r.Kind, into)
	if err != nil {
		return Decoded{}, err
	}
	decoded, err := r.pruneAndDefault(into)
	decoded.Dropped = append(dropped, decoded.Dropped...)
	return decoded, err
}

// DecodeInto decodes an object that must be of the given kind. It returns an error for each field that it
// dropped.
func DecodeInto(decoder runtime.Decoder, data []byte, kind schema.GroupVersionKind, into runtime.Object) ([]error, error) {
	object, found, err := decoder.Decode(data, &kind, into)
	var dropped []error
	if strict, ok := runtime.AsStrictDecodingError(err); ok && object != nil {
		dropped, err = strict.Errors(), nil
	}
	switch {
	case err != nil:
		return nil, &DecodeError{Want: kind, Found: found, Err: err}
	case found.GroupVersion() != kind.GroupVersion() && (object == into || found.Kind == kind.Kind):
		return nil, apierrors.NewBadRequest(fmt.Sprintf(
			"the API version in the data (%s) does not match the expected API version (%s)", found.GroupVersion(), kind.GroupVersion()))
	case object != into:
		return nil, &DecodeError{Want: kind, Found: found, Err: fmt.Errorf("converting (%s.%s) to (%s.%s): unknown conversion",
			found.Version, found.Kind, cmp.Or(kind.Group, "core"), kind.Kind)}
	}
	into.GetObjectKind().SetGroupVersionKind(*found)
	return dropped, nil
}

// DecodeError means that a body is not an object of the expected kind.
type DecodeError struct {
	Want  schema.GroupVersionKind
	Found *schema.GroupVersionKind // nil if the body's kind could not be read
	Err   error
}

func (e *DecodeError) Unwrap() error { return e.Err }

func (e *DecodeError) Error() string {
	if e.Found == nil || e.Found.Kind == "" {
		return fmt.Sprintf("the object provided is unrecognized (must be of type %s): %v", e.Want.Kind, e.Err)
	}
	return fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", e.Found.Kind, e.Found.Version, e.Want.Kind, e.Err)
}

// DecodeObject is like Decode, but for an object that is already in memory. It does not modify that object.
func (r *Resource) DecodeObject(object Object) (Decoded, error) {
	u, ok := object.(*unstructured.Unstructured)
	switch {
	case !ok:
		typed := WithoutManagedFields(object).DeepCopyObject().(Object)
		typed.GetObjectKind().SetGroupVersionKind(r.Kind)
		typed.SetManagedFields(object.GetManagedFields())
		return r.pruneAndDefault(typed)
	case r.CRD != nil:
		content, err := copyAsJSONTypes(u.Object)
		if err != nil {
			return Decoded{}, &DecodeError{Want: r.Kind, Found: &r.Kind, Err: err}
		}
		return r.pruneAndDefault(&unstructured.Unstructured{Object: content.(map[string]any)})
	}
	// Go through JSON, because only the JSON decoder reports a value of the wrong type with the API's own
	// message.
	data, err := json.Marshal(u.Object)
	if err != nil {
		return Decoded{}, &DecodeError{Want: r.Kind, Found: &r.Kind, Err: err}
	}
	return r.Decode(StrictJSON, data)
}

func (r *Resource) pruneAndDefault(object Object) (Decoded, error) {
	decoded := Decoded{Object: object}
	if r.CRD != nil {
		unknown, err := r.CRD.prune(object.(*unstructured.Unstructured))
		if err != nil {
			return Decoded{}, &DecodeError{Want: r.Kind, Found: &r.Kind, Err: err}
		}
		for _, path := range unknown {
			decoded.Dropped = append(decoded.Dropped, fmt.Errorf("unknown field %q", path))
		}
	}
	r.Default(object)
	return decoded, nil
}

// copyAsJSONTypes deep-copies a value, using only the Go types that decoding its JSON would give.
func copyAsJSONTypes(value any) (result any, err error) {
	switch v := value.(type) {
	case nil, bool, string, int64:
		return value, nil
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v), nil
		}
	case map[string]any:
		content := make(map[string]any, len(v))
		for key, item := range v {
			if content[key], err = copyAsJSONTypes(item); err != nil {
				return nil, err
			}
		}
		return content, nil
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			if items[i], err = copyAsJSONTypes(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, &result)
	return result, err
}
