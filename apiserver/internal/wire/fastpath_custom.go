package wire

import (
	"bytes"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/jsonencode"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// isPlainJSON reports whether the format is JSON without indentation.
func (f Format) isPlainJSON() bool { return f.MediaType() == runtime.ContentTypeJSON && !f.pretty }

// encode writes an object with one of the format's serializers. As a shortcut, it writes a custom resource as
// plain JSON itself: the serializer would encode the same map, and then parse the result to compact it.
func (f Format) encode(serializer runtime.Encoder, object runtime.Object, out *bytes.Buffer) error {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom || !f.isPlainJSON() || !shortcuts.Enabled() {
		return serializer.Encode(object, out)
	}
	data, err := jsonencode.Append(out.AvailableBuffer(), custom.Object)
	out.Write(append(data, '\n'))
	return err
}
