package ssa

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Manifest is an object with its JSON, which is encoded once for all the times that it is sent. It is shared, and must
// not be modified.
type Manifest struct {
	Object *unstructured.Unstructured
	Ref    apiserver.Ref
	// File and Line are where the object is in its artifact, if that is known.
	File string
	Line int
	body []byte
}

// NewManifest returns the manifest of an object whose file is not known.
func NewManifest(object *unstructured.Unstructured) Manifest { return Manifest{}.With(object) }

// With returns a manifest of another object from the same place.
func (m Manifest) With(object *unstructured.Unstructured) Manifest {
	m.Object, m.Ref = object, apiserver.RefTo(object)
	m.body, _ = json.Marshal(object.Object) // what was decoded from JSON can be encoded again
	return m
}

// JSON returns the object's JSON.
func (m Manifest) JSON() []byte { return m.body }

type storedManifest struct {
	Object json.RawMessage `json:"object"`
	File   string          `json:"file,omitempty"`
	Line   int             `json:"line,omitempty"`
}

// MarshalJSON lets a manifest be stored.
func (m Manifest) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedManifest{m.body, m.File, m.Line})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (m *Manifest) UnmarshalJSON(text []byte) error {
	var stored storedManifest
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	object := &unstructured.Unstructured{}
	err := object.UnmarshalJSON(stored.Object)
	*m = Manifest{object, apiserver.RefTo(object), stored.File, stored.Line, stored.Object}
	return err
}
