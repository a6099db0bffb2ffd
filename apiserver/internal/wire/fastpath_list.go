package wire

import (
	"bytes"
	"encoding/json"
	"net/http"
	goruntime "runtime"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/jsonencode"
)

// batchLength is how many items of a long list are encoded at a time.
const batchLength = 128

// writeListFast is the fast path for a JSON list that is long, or that has custom resources. It writes the same
// JSON as the serializer, but encodes batches in parallel and sends each batch as soon as it can.
func (s Transformer) writeListFast(w http.ResponseWriter, served []catalog.Object, listMeta metav1.ListMeta) error {
	empty, err := s.list(nil, listMeta)
	if err != nil {
		return err
	}
	var frame bytes.Buffer
	if err := s.info.Serializer.Encode(empty, &frame); err != nil {
		return err
	}
	const items = `"items":[`
	before, after, _ := bytes.Cut(frame.Bytes(), []byte(items))

	ahead := make(chan chan []byte, goruntime.GOMAXPROCS(0))
	go func() {
		defer close(ahead)
		for batch := range slices.Chunk(served, batchLength) {
			encoded := make(chan []byte, 1)
			ahead <- encoded
			go func() { encoded <- s.encodeItems(batch) }()
		}
	}()
	w.Header().Set("Content-Type", s.MediaType())
	separator := slices.Concat(before, []byte(items))
	for encoded := range ahead {
		_, _ = w.Write(separator) // there is no way to report an error to a disconnected client
		_, _ = w.Write(<-encoded)
		separator = []byte{','}
	}
	_, _ = w.Write(after)
	return nil
}

// encodeItems returns a JSON array without its brackets.
func (s Transformer) encodeItems(served []catalog.Object) []byte {
	items, marshal := make([]any, len(served)), json.Marshal
	if s.resource.CRD != nil {
		marshal = func(value any) ([]byte, error) { return jsonencode.Append(nil, value) }
	}
	for i, object := range served {
		if custom, ok := object.(*unstructured.Unstructured); ok {
			items[i] = custom.Object
			continue
		}
		object = catalog.ShallowCopy(object)
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		items[i] = object
	}
	data, _ := marshal(items) // a stored object can always be encoded
	return data[1 : len(data)-1]
}
