package store

import (
	"slices"
	"time"
)

// FlushSoon gathers writes, so that what is rewritten meanwhile is saved only
// once: for flushDelay and, unless a reader waits, for flushRest times as long as the last flush took.
const (
	flushDelay = 200 * time.Millisecond
	flushRest  = 2
)

// Unsealed is the number of changes since the last Seal.
func (s *Store) Unsealed() int { return len(s.unsealed.changes) }

// Seal marks the present state as consistent, for the next Flush.
func (s *Store) Seal() {
	s.unsealed.view = s.Snapshot()
	s.sealing.Lock()
	defer s.sealing.Unlock()
	s.consistent.Store(s.unsealed.view)
	s.sealed = s.sealed.then(s.unsealed)
	s.seals++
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
	s.sealing.Lock()
	defer s.sealing.Unlock()
	// Whoever is covered by another's flush leaves at once. If each went on to
	// flush what has been sealed since, they would queue for one write apiece.
	for wanted := s.seals; s.flushed < wanted; s.landed.Wait() {
		if !s.flushing {
			return s.flushSealed()
		}
	}
	return nil
}

// flushSealed is called holding the lock, which it gives up while it writes.
func (s *Store) flushSealed() error {
	b, seals, saved := s.sealed, s.seals, false
	s.sealed, s.flushing = batch{}, true
	s.sealing.Unlock()
	defer func() {
		s.sealing.Lock()
		if saved {
			s.flushed = seals
		} else {
			s.sealed = b.then(s.sealed)
		}
		s.flushing = false
		s.landed.Broadcast()
	}()
	if s.file != nil {
		if err := s.file.save(b.view, b.written); err != nil {
			return err
		}
	}
	s.feed.publish(b)
	saved = true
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
