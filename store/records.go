package store

import (
	"encoding/json"
	"fmt"
	"iter"
)

// Records is a typed table of private state, keyed by a group and a name. Records are saved with
// encoding/json, so T must survive a round trip through it. Maps and slices inside a record are shared with
// snapshots, so copy them before you modify them.
type Records[T any] struct {
	view  *View
	store *Store
	table string
}

// RecordsIn returns the named table for reading and writing. Only the store's writer may use it.
func RecordsIn[T any](s *Store, table string) Records[T] {
	return Records[T]{view: &s.View, store: s, table: table}
}

// RecordsAt returns the named table of a snapshot, for reading only.
func RecordsAt[T any](v *View, table string) Records[T] {
	return Records[T]{view: v, table: table}
}

// encodedRecord is a record loaded from the file. It stays encoded because only its reader knows its type.
type encodedRecord = json.RawMessage

// Get returns a record and whether it exists.
func (r Records[T]) Get(group, name string) (T, bool) {
	it := r.view.find(Key{r.table, group, name})
	if it == nil {
		var none T
		return none, false
	}
	return r.decode(it.Key, it.value), true
}

// Put stores a record.
func (r Records[T]) Put(group, name string, record T) {
	r.store.set(&item{Key: Key{r.table, group, name}, value: record})
}

// Delete removes a record, if it exists.
func (r Records[T]) Delete(group, name string) { r.store.remove(Key{r.table, group, name}) }

// Len is the number of records in all groups.
func (r Records[T]) Len() int { return r.view.Len(r.table) }

// All yields the records of one group, in key order. An empty group means all groups.
func (r Records[T]) All(group string) iter.Seq2[Key, T] {
	return r.typed(r.view.Scan(r.table, group))
}

// From yields the records from the given key to the end of the table. The key need not exist.
func (r Records[T]) From(group, name string) iter.Seq2[Key, T] {
	return r.typed(r.view.scanFrom(Key{r.table, group, name}))
}

// Clear removes the records of one group. An empty group means all groups.
func (r Records[T]) Clear(group string) {
	var keys []Key
	for key := range r.view.Scan(r.table, group) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		r.store.remove(key)
	}
}

func (r Records[T]) typed(values iter.Seq2[Key, any]) iter.Seq2[Key, T] {
	return func(yield func(Key, T) bool) {
		for key, value := range values {
			if !yield(key, r.decode(key, value)) {
				return
			}
		}
	}
}

func (r Records[T]) decode(key Key, value any) T {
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
