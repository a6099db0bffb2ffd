package store

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// feedLength is the least number of changes that the feed keeps. For a waiting reader, it also keeps all those of the
// latest flush.
const feedLength = 8192

// lastChanges returns the last feedLength changes, and true, if there are clearly more. Each change keeps an old
// version of an object in memory.
func lastChanges(changes []Change) (last []Change, dropped bool) {
	if len(changes) <= feedLength+feedLength/4 {
		return changes, false
	}
	return slices.Clone(changes[len(changes)-feedLength:]), true
}

// ErrCompacted means that the changes after the requested revision are no longer in the feed.
var ErrCompacted = errors.New("revision is older than the change feed")

// Change is one write of an object. Old is nil for a creation, New for a deletion.
type Change struct {
	Revision int64
	Key      Key
	Old, New any
}

// appendChanges is append that doubles the capacity. A burst has thousands of changes, and append would grow so long a
// list by only a quarter, and so copy it five times over.
func appendChanges(changes []Change, more ...Change) []Change {
	if len(changes)+len(more) > cap(changes) {
		changes = slices.Grow(changes, max(len(changes), len(more)))
	}
	return append(changes, more...)
}

// feed holds the published state and its recent changes, for other goroutines to read. Readers pull from the
// feed, so a slow reader gets ErrCompacted and never blocks the writer.
type feed struct {
	mu      sync.Mutex
	view    *View
	changes []Change // in revision order with no gaps, ending at view's revision
	updated chan struct{}
	// hasReader is true if a reader has asked for changes since the last publish.
	hasReader atomic.Bool
}

func newFeed(v *View) *feed { return &feed{view: v, updated: make(chan struct{})} }

func (f *feed) publish(b batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if b.view == f.view {
		return
	}
	if b.hasGap {
		f.changes = nil
	}
	f.changes, _ = lastChanges(f.changes)
	f.view, f.changes = b.view, appendChanges(f.changes, b.changes...)
	if !f.hasReader.Swap(false) {
		f.changes, _ = lastChanges(f.changes)
	}
	close(f.updated)
	f.updated = make(chan struct{})
}

// Published returns the state as of the last flush. Any goroutine may call it.
func (s *Store) Published() *View {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return s.feed.view
}

// Changes returns the published changes after a revision, in order, and a channel that is closed when a flush
// next publishes anything. Any goroutine may call it.
func (s *Store) Changes(after int64) ([]Change, <-chan struct{}, error) {
	f := s.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hasReader.Store(true)
	missed := max(f.view.revision-after, 0)
	if missed > int64(len(f.changes)) {
		return nil, nil, ErrCompacted
	}
	return slices.Clip(f.changes[len(f.changes)-int(missed):]), f.updated, nil
}
