package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/gitopsim/gitopsim/internal/jsonencode"
)

// Each saved value starts with one of these bytes, which is followed by the value's encoding.
const (
	objectPrefix = 'o'
	recordPrefix = 'r'
)

// entry is a key and its value, as the files hold them. The value is empty if the key was removed.
type entry struct{ key, value []byte }

// entries is a sequence of entries that ends at the first error. An entry's bytes are reused for the next one.
type entries = iter.Seq2[entry, error]

// appendKey prefixes the table and the namespace with their lengths, so that a key may contain any byte.
func appendKey(out []byte, key Key) []byte {
	for _, part := range []string{key.Table, key.Namespace} {
		out = append(binary.AppendUvarint(out, uint64(len(part))), part...)
	}
	return append(out, key.Name...)
}

// decodeKey reverses appendKey. It does no bounds checks, so the file's checksum must have been verified.
func decodeKey(data []byte) Key {
	next := func() string {
		length, width := binary.Uvarint(data)
		part := data[width:][:length]
		data = data[width+len(part):]
		return string(part)
	}
	return Key{Table: next(), Namespace: next(), Name: string(data)}
}

// Marshaler is implemented by objects that are saved in their own encoding, such as protobuf, instead of
// JSON.
type Marshaler interface{ Marshal() ([]byte, error) }

// sizedMarshaler is a [Marshaler] that can also write into its caller's buffer, as Kubernetes' types can.
type sizedMarshaler interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}

// unstructured is an object that is saved as the JSON of a map, as a custom resource is.
type unstructured interface{ UnstructuredContent() map[string]any }

// encode yields the entry that saves each difference.
func encode(differences iter.Seq[difference]) entries {
	return func(yield func(entry, error) bool) {
		var key []byte
		var value bytes.Buffer
		for d := range differences {
			key = appendKey(key[:0], d.Key)
			value.Reset()
			if err := encodeValue(&value, d.after); err != nil {
				yield(entry{}, fmt.Errorf("encoding %v: %w", d.Key, err))
				return
			}
			if !yield(entry{key, value.Bytes()}, nil) {
				return
			}
		}
	}
}

// encodeValue writes an item's prefix and its encoding. It writes nothing for a nil item.
func encodeValue(out *bytes.Buffer, it *item) error {
	switch {
	case it == nil:
		return nil
	case !it.isObject:
		out.WriteByte(recordPrefix)
		return encodeJSON(out, it.value)
	}
	out.WriteByte(objectPrefix)
	switch object := it.value.(type) {
	case sizedMarshaler:
		size := object.Size()
		out.Grow(size)
		data := out.AvailableBuffer()[:size]
		_, err := object.MarshalToSizedBuffer(data)
		out.Write(data)
		return err
	case Marshaler:
		data, err := object.Marshal()
		out.Write(data)
		return err
	case unstructured:
		data, err := jsonencode.Append(out.AvailableBuffer(), object.UnstructuredContent())
		out.Write(data)
		return err
	}
	return encodeJSON(out, it.value)
}

func encodeJSON(out *bytes.Buffer, value any) error {
	if marshaler, ok := value.(json.Marshaler); ok {
		data, err := marshaler.MarshalJSON() // called directly, because an Encoder would parse the result again
		out.Write(data)
		return err
	}
	if err := json.NewEncoder(out).Encode(value); err != nil {
		return err
	}
	out.Truncate(out.Len() - len("\n"))
	return nil
}
