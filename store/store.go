// Package store keeps immutable values in memory, with revisions, an index and an ordered change feed. It can
// also save them in a bbolt file, through a write-ahead log.
//
// There are two types of value. An object ([Store.Put]) gets a revision, can have index tags, and appears in
// the feed. A record ([Records]) is private state, such as a timer: it is saved and copied with the objects,
// but cannot be watched. Do not modify a value after you have stored it.
//
// A Store has one writer at a time. Writes become visible to other goroutines in two steps. First the writer
// calls [Store.Seal] at a point where the state is consistent. Then any goroutine calls [Store.Flush], which
// makes the sealed state durable and only then publishes it. So readers never see a write that a crash could
// undo.
package store

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Store is the writable state. The embedded View includes the latest writes. Only the writer may use that
// View, or call a method whose comment does not say otherwise.
type Store struct {
	View

	snapshot    *View // the last snapshot; the next one reuses its unchanged trees
	dirtyTables map[string]struct{}
	indexDirty  bool
	writes      uint64
	restores    int
	unsealed    batch

	flushMu        sync.Mutex // guards this group of fields
	sealed         batch
	seals, flushed uint64 // how many times Seal was called, and how many of those seals are published
	flushing       bool
	flushDone      sync.Cond // broadcast at the end of each flush

	sealedView     atomic.Pointer[View]
	flushScheduled atomic.Bool
	lastFlushTime  atomic.Int64 // the time.Duration of the last background flush
	file           *file
	feed           *feed
}

// batch holds the writes between two seals or flushes.
type batch struct {
	view    *View
	changes []Change
	hasGap  bool      // changes are missing between the previous batch and this one
	written dirtyKeys // tracked only if the store has a file
}

// New returns an empty store that lives in memory.
func New() *Store { return From(&View{index: newIndex()}) }

// From returns an in-memory store that starts as a copy of v. The copy is cheap, because the two share their
// trees until one of them is written to.
func From(v *View) *Store {
	s := &Store{View: v.writableCopy(), snapshot: v, dirtyTables: map[string]struct{}{}, feed: newFeed(v)}
	s.flushDone.L = &s.flushMu
	return s
}

// Put stores an object at the next revision, [View.Revision] + 1, and indexes it under each of the tags.
func (s *Store) Put(key Key, object any, tags []string) Change {
	slices.Sort(tags)
	tags = slices.Compact(tags)
	old := s.set(&item{Key: key, value: object, tags: tags, isObject: true})
	s.retag(key, old.tags, tags)
	return s.recordChange(key, old.value, object)
}

// Delete removes an object at the next revision. If the object does not exist, it does nothing and returns
// false.
func (s *Store) Delete(key Key) (Change, bool) {
	old, ok := s.remove(key)
	if !ok {
		return Change{}, false
	}
	s.retag(key, old.tags, nil)
	return s.recordChange(key, old.value, nil), true
}

func (s *Store) recordChange(key Key, old, object any) Change {
	s.revision++
	change := Change{Revision: s.revision, Key: key, Old: old, New: object}
	s.unsealed.changes = appendChanges(s.unsealed.changes, change)
	return change
}

// set stores an item, and returns the item that it replaced or else a zero item.
func (s *Store) set(it *item) item {
	table := s.tables[it.Table]
	if table == nil {
		table = newTable()
		s.tables[it.Table] = table
	}
	s.markDirty(it.Key)
	table.last = it
	if old, ok := table.SetHint(it, table.hint); ok {
		return *old
	}
	return item{}
}

func (s *Store) remove(key Key) (*item, bool) {
	table := s.tables[key.Table]
	if table == nil || table.Len() == 0 {
		return nil, false
	}
	table.last = nil
	old, ok := table.DeleteHint(table.probeFor(key), table.hint)
	if ok {
		s.markDirty(key)
	}
	return old, ok
}

func (s *Store) markDirty(key Key) {
	s.writes++
	s.dirtyTables[key.Table] = struct{}{}
	if s.file != nil {
		s.unsealed.written.add(key)
	}
}

// retag updates the index entries of a key from its old tags to its new ones. Both lists must be sorted.
func (s *Store) retag(key Key, old, tags []string) {
	for _, tag := range old {
		if _, kept := slices.BinarySearch(tags, tag); !kept {
			s.index.Delete(indexEntry{tag, key})
			s.indexDirty = true
		}
	}
	for _, tag := range tags {
		if _, had := slices.BinarySearch(old, tag); !had {
			s.index.Set(indexEntry{tag, key})
			s.indexDirty = true
		}
	}
}

// WriteCount returns how many objects and records have been written since the Store was created.
func (s *Store) WriteCount() uint64 { return s.writes }

// Snapshot returns the current state as an immutable View, which any goroutine may read.
func (s *Store) Snapshot() *View {
	if len(s.dirtyTables) == 0 {
		return s.snapshot
	}
	next := &View{tables: make(map[string]*table, len(s.tables)), index: s.snapshot.index, revision: s.revision}
	for name, table := range s.tables {
		if _, dirty := s.dirtyTables[name]; dirty {
			next.tables[name] = table.readOnlyCopy()
		} else {
			next.tables[name] = s.snapshot.tables[name]
		}
	}
	if s.indexDirty {
		next.index = copyTree(s.index)
	}
	clear(s.dirtyTables)
	s.snapshot, s.indexDirty = next, false
	return next
}
