// Package store keeps immutable values in memory, with revisions, an index and
// an ordered change feed, and can mirror them to a bbolt file.
//
// It holds two sorts of value. An object ([Store.Put]) takes a revision, may
// carry index tags and appears in the feed. A record ([Records]) is private
// state, such as a timer, that is saved and copied with the objects but that
// nobody watches. Neither may be modified once it has been handed over.
//
// A Store has one writer at a time. Writes become visible to other goroutines
// in two moves: the writer calls [Store.Seal] at a consistent point, and anyone
// then calls [Store.Flush], which makes what was sealed durable and only then
// publishes it. Readers therefore never see what a crash could take back.
package store

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Store is the writable state. The embedded View reads the newest writes and,
// like every method not documented otherwise, belongs to the writer.
type Store struct {
	View

	frozen   *View // the last snapshot; its trees are reused while unchanged
	stale    map[string]struct{}
	reindex  bool
	writes   uint64
	unsealed batch

	sealing        sync.Mutex // guards this group
	sealed         batch
	seals, flushed uint64 // how many there have been, and how many of them are published
	flushing       bool
	landed         sync.Cond // at the end of each flush

	consistent atomic.Pointer[View]
	flushDue   atomic.Bool
	flushTook  atomic.Int64 // the last in the background, as a time.Duration
	file       *file
	feed       *feed
}

// batch is what has been written between two points.
type batch struct {
	view    *View
	changes []Change
	broken  bool  // the changes do not follow on from those before
	written trail // only when there is a file to update
}

// New returns an empty store that lives in memory.
func New() *Store { return From(&View{index: newIndex()}) }

// From returns an in-memory store that starts as a copy of v. It costs next to
// nothing: the two share their structure until either is written to.
func From(v *View) *Store {
	s := &Store{View: v.thaw(), frozen: v, stale: map[string]struct{}{}, feed: newFeed(v)}
	s.landed.L = &s.sealing
	return s
}

// Put stores an object under the next revision, [View.Revision] + 1, and makes
// it findable by each of tags.
func (s *Store) Put(key Key, object any, tags []string) Change {
	slices.Sort(tags)
	tags = slices.Compact(tags)
	old := s.set(&item{Key: key, value: object, tags: tags, object: true})
	s.retag(key, old.tags, tags)
	return s.announce(key, old.value, object)
}

// Delete removes an object, under the next revision. It reports false, and does
// nothing, if there is none.
func (s *Store) Delete(key Key) (Change, bool) {
	old, ok := s.remove(key)
	if !ok {
		return Change{}, false
	}
	s.retag(key, old.tags, nil)
	return s.announce(key, old.value, nil), true
}

func (s *Store) announce(key Key, old, object any) Change {
	s.revision++
	change := Change{Revision: s.revision, Key: key, Old: old, New: object}
	s.unsealed.changes = append(s.unsealed.changes, change)
	return change
}

// set stores it and returns what it replaced, which is empty if nothing.
func (s *Store) set(it *item) item {
	table := s.tables[it.Table]
	if table == nil {
		table = newTable()
		s.tables[it.Table] = table
	}
	s.touch(it.Key)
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
	old, ok := table.DeleteHint(table.probeFor(key), table.hint)
	if ok {
		s.touch(key)
	}
	return old, ok
}

func (s *Store) touch(key Key) {
	s.writes++
	s.stale[key.Table] = struct{}{}
	if s.file != nil {
		s.unsealed.written.add(key)
	}
}

// retag moves key from one sorted set of tags to another.
func (s *Store) retag(key Key, old, tags []string) {
	for _, tag := range old {
		if _, kept := slices.BinarySearch(tags, tag); !kept {
			s.index.Delete(posting{tag, key})
			s.reindex = true
		}
	}
	for _, tag := range tags {
		if _, had := slices.BinarySearch(old, tag); !had {
			s.index.Set(posting{tag, key})
			s.reindex = true
		}
	}
}

// Writes counts the writes of objects and of records since the Store was made.
func (s *Store) Writes() uint64 { return s.writes }

// Snapshot returns the present state as a View that never changes and that any
// goroutine may read.
func (s *Store) Snapshot() *View {
	if len(s.stale) == 0 {
		return s.frozen
	}
	next := &View{tables: make(map[string]*table, len(s.tables)), index: s.frozen.index, revision: s.revision}
	for name, table := range s.tables {
		if _, stale := s.stale[name]; stale {
			next.tables[name] = table.frozen()
		} else {
			next.tables[name] = s.frozen.tables[name]
		}
	}
	if s.reindex {
		next.index = s.index.Copy()
	}
	clear(s.stale)
	s.frozen, s.reindex = next, false
	return next
}
