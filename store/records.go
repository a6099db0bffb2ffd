package store

import (
	"encoding/json"
	"fmt"
	"iter"
)

// Records is a typed table of private state, keyed by a group and a name. Records are saved with
// encoding/json, so T must survive a round trip through it. Maps and slices inside a record are shared with
// snapshots, so copy them before you modify them.
//
// It is an interface to keep the build short. Go compiles the methods of a generic struct again in every package
// that can reach the struct through an imported type, even through unexported fields.
type Records[T any] interface {
	// Get returns a record and whether it exists.
	Get(group, name string) (T, bool)
	// Put stores a record.
	Put(group, name string, record T)
	// Delete removes a record, if it exists.
	Delete(group, name string)
	// Len is the number of records in all groups.
	Len() int
	// All yields the records of one group, in key order. An empty group means all groups.
	All(group string) iter.Seq2[Key, T]
	// From yields the records from the given key to the end of the table. The key need not exist.
	From(group, name string) iter.Seq2[Key, T]
	// Clear removes the records of one group. An empty group means all groups.
	Clear(group string)
}

type records[T any] struct {
	view  *View
	store *Store
	table string
}

// RecordsIn returns the named table for reading and writing. Only the store's writer may use it.
func RecordsIn[T any](s *Store, table string) Records[T] {
	return &records[T]{view: &s.View, store: s, table: table}
}

// RecordsAt returns the named table of a snapshot, for reading only.
func RecordsAt[T any](v *View, table string) Records[T] {
	return &records[T]{view: v, table: table}
}

// encodedRecord is a record loaded from the file. It stays encoded because only its reader knows its type.
type encodedRecord = json.RawMessage

func (r *records[T]) Get(group, name string) (T, bool) {
	it := r.view.find(Key{r.table, group, name})
	if it == nil {
		var none T
		return none, false
	}
	return r.decode(it.Key, it.value), true
}

func (r *records[T]) Put(group, name string, record T) {
	r.store.set(&item{Key: Key{r.table, group, name}, value: record})
}

func (r *records[T]) Delete(group, name string) { r.store.remove(Key{r.table, group, name}) }

func (r *records[T]) Len() int { return r.view.Len(r.table) }

func (r *records[T]) All(group string) iter.Seq2[Key, T] {
	return r.typed(r.view.Scan(r.table, group))
}

func (r *records[T]) From(group, name string) iter.Seq2[Key, T] {
	return r.typed(r.view.scanFrom(Key{r.table, group, name}))
}

func (r *records[T]) Clear(group string) {
	var keys []Key
	for key := range r.view.Scan(r.table, group) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		r.store.remove(key)
	}
}

func (r *records[T]) typed(values iter.Seq2[Key, any]) iter.Seq2[Key, T] {
	return func(yield func(Key, T) bool) {
		for key, value := range values {
			if !yield(key, r.decode(key, value)) {
				return
			}
		}
	}
}

func (r *records[T]) decode(key Key, value any) T {
	data, ok := value.(encodedRecord)
	if !ok {
		return value.(T)
	}
	var record T
	if err := json.Unmarshal(data, &record); err != nil {
		// The bytes passed the checksum, so T must have been changed without a new formatVersion.
		panic(fmt.Sprintf("store: record %v cannot be decoded as %T: %v", key, record, err))
	}
	return record
}
