package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// formatVersion is the version of the file's layout and of the encoding of every value in it.
const formatVersion = 1

const (
	headerBucket = "gitopsim"
	headerKey    = "header"
	valuesBucket = "values"

	// Each saved value starts with one of these bytes, which is followed by the value's encoding.
	objectPrefix = 'o'
	recordPrefix = 'r'
)

// header holds the count and the checksum of the entries in the values bucket. bbolt checksums only its meta
// pages, so without the header a damaged data page would go unnoticed.
type header struct {
	Format   int    `json:"format"`
	Revision int64  `json:"revision"`
	Values   int    `json:"values"`
	Checksum uint64 `json:"checksum"` // the sum of every entry's checksum
}

func (h *header) add(key, value []byte) {
	h.Values++
	h.Checksum += checksum(key, value)
}

func (h *header) subtract(key, value []byte) {
	h.Values--
	h.Checksum -= checksum(key, value)
}

func checksum(key, value []byte) uint64 {
	return uint64(crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value))
}

// encodeKey prefixes the table and the namespace with their lengths, so that a key may contain any byte.
func encodeKey(key Key) []byte {
	out := make([]byte, 0, len(key.Table)+len(key.Namespace)+len(key.Name)+4)
	for _, part := range []string{key.Table, key.Namespace} {
		out = append(binary.AppendUvarint(out, uint64(len(part))), part...)
	}
	return append(out, key.Name...)
}

// decodeKey reverses encodeKey. It does no bounds checks, so the file's checksum must have been verified.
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

func encodeValue(it *item) (data []byte, err error) {
	if marshaler, ok := it.value.(Marshaler); ok && it.isObject {
		data, err = marshaler.Marshal()
	} else if marshaler, ok := it.value.(json.Marshaler); ok {
		data, err = marshaler.MarshalJSON() // called directly, because json.Marshal would parse the result again
	} else {
		data, err = json.Marshal(it.value)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding %v: %w", it.Key, err)
	}
	if it.isObject {
		return append([]byte{objectPrefix}, data...), nil
	}
	return append([]byte{recordPrefix}, data...), nil
}

// file is the bbolt database that a store is saved in.
type file struct {
	db     *bolt.DB
	header header
	saved  *View // the snapshot that the file currently holds
}

// save updates the file to match v, in one transaction. written lists the keys that may differ from the last
// save.
func (f *file) save(v *View, written dirtyKeys) error {
	if len(written.keys) == 0 && !written.overflowed && v.revision == f.header.Revision {
		return nil
	}
	next := f.header
	next.Revision = v.revision
	err := f.db.Update(func(tx *bolt.Tx) error {
		values := tx.Bucket([]byte(valuesBucket))
		values.FillPercent = 0.9 // most keys are inserted in order and are not moved later, so pages can be nearly full
		for d := range written.differences(f.saved, v) {
			if err := saveValue(values, &next, d); err != nil {
				return err
			}
		}
		return saveHeader(tx, next)
	})
	if err != nil {
		return fmt.Errorf("saving %s: %w", f.db.Path(), err)
	}
	f.header, f.saved = next, v
	return nil
}

func saveValue(values *bolt.Bucket, h *header, d difference) error {
	name := encodeKey(d.Key)
	if d.before != nil {
		h.subtract(name, values.Get(name))
	}
	if d.after == nil {
		return values.Delete(name)
	}
	data, err := encodeValue(d.after)
	if err != nil {
		return err
	}
	h.add(name, data)
	return values.Put(name, data)
}

func saveHeader(tx *bolt.Tx, h header) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return tx.Bucket([]byte(headerBucket)).Put([]byte(headerKey), data)
}
