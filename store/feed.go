package store

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// feedLength is how many changes the feed keeps, besides the newest flush.
const feedLength = 8192

// FlushSoon gathers writes, so that what is rewritten meanwhile is saved only
// once: for flushDelay and, unless a reader waits, for flushRest times as long as the last flush took.
const (
	flushDelay = 200 * time.Millisecond
	flushRest  = 2
)

// ErrCompacted means that the feed no longer reaches back to the revision asked for.
var ErrCompacted = errors.New("revision is older than the change feed")

// Change is one write of an object. Old is nil for a creation, New for a deletion.
type Change struct {
	Revision int64
	Key      Key
	Old, New any
}

// feed is what other goroutines see. Readers pull, so a slow one falls off the
// end and delays nobody.
type feed struct {
	mu      sync.Mutex
	view    *View
	changes []Change // consecutive, ending at view's revision
	grown   chan struct{}
	// awaited says that a reader has asked for changes since the last were published.
	awaited atomic.Bool
}

func newFeed(v *View) *feed { return &feed{view: v, grown: make(chan struct{})} }

func (f *feed) publish(b batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if b.view == f.view {
		return
	}
	if b.broken {
		f.changes = nil
	} else if len(f.changes) > 2*feedLength {
		f.changes = slices.Clone(f.changes[len(f.changes)-feedLength:])
	}
	f.view, f.changes = b.view, append(f.changes, b.changes...)
	f.awaited.Store(false)
	close(f.grown)
	f.grown = make(chan struct{})
}

// Published returns the state as of the last flush. Any goroutine may call it.
func (s *Store) Published() *View {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return s.feed.view
}

// Changes returns the published changes after a revision, in order, and a
// channel that is closed at the next flush that publishes anything. Any
// goroutine may call it.
func (s *Store) Changes(after int64) ([]Change, <-chan struct{}, error) {
	f := s.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.awaited.Store(true)
	missed := max(f.view.revision-after, 0)
	if missed > int64(len(f.changes)) {
		return nil, nil, ErrCompacted
	}
	return slices.Clip(f.changes[len(f.changes)-int(missed):]), f.grown, nil
}

// Unsealed is the number of changes since the last Seal.
func (s *Store) Unsealed() int { return len(s.unsealed.changes) }

// Seal marks the present state as consistent, for the next Flush.
func (s *Store) Seal() {
	s.unsealed.view = s.Snapshot()
	s.sealing.Lock()
	defer s.sealing.Unlock()
	s.consistent.Store(s.unsealed.view)
	s.sealed = s.sealed.then(s.unsealed)
	// Changes keep every version of an object alive, and the feed would soon drop these.
	if excess := len(s.sealed.changes) - feedLength; excess > feedLength && !s.feed.awaited.Load() {
		s.sealed.changes, s.sealed.broken = slices.Clone(s.sealed.changes[excess:]), true
	}
	s.unsealed = batch{}
}

// Sealed returns the state as of the last Seal, which may not be durable yet. It
// is for work whose only effect is a later write. Any goroutine may call it.
func (s *Store) Sealed() *View {
	if v := s.consistent.Load(); v != nil {
		return v
	}
	return s.Published()
}

// Flush makes everything sealed so far durable, then publishes it. Any goroutine
// may call it, and callers that arrive together share one write to the disk.
// After an error nothing is published or lost: the next Flush tries again.
func (s *Store) Flush() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()

	s.sealing.Lock()
	b := s.sealed
	s.sealed = batch{}
	s.sealing.Unlock()
	if b.view == nil {
		return nil
	}
	if s.file != nil {
		if err := s.file.save(b.view, b.written); err != nil {
			s.sealing.Lock()
			defer s.sealing.Unlock()
			s.sealed = b.then(s.sealed)
			return err
		}
	}
	s.feed.publish(b)
	return nil
}

// FlushSoon has what is sealed flushed without the caller waiting for the disk,
// for writes that nobody has yet been told of. A failure shows in the next Flush.
func (s *Store) FlushSoon() {
	if s.file == nil {
		_ = s.Flush() // without a file it cannot fail
	} else if s.flushDue.CompareAndSwap(false, true) {
		delay := flushDelay
		if !s.feed.awaited.Load() {
			delay += flushRest * time.Duration(s.flushTook.Load())
		}
		time.AfterFunc(delay, s.timedFlush)
	}
}

//nolint:forbidigo // the wall clock decides when state is saved, never what it is
func (s *Store) timedFlush() {
	s.flushDue.Store(false)
	began := time.Now()
	_ = s.Flush()
	s.flushTook.Store(int64(time.Since(began)))
}

// then joins two batches, reusing the first one's memory.
func (b batch) then(next batch) batch {
	switch {
	case b.view == nil:
		return next
	case next.view == nil:
		return b
	}
	b.written.join(next.written)
	if next.broken {
		b.changes, b.broken = nil, true
	}
	b.view, b.changes = next.view, append(b.changes, next.changes...)
	return b
}
