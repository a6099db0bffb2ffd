package store

import (
	"time"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// FlushSoon delays its flush, so that a key written several times in the meantime is saved only once. The
// delay is flushDelay. If no reader is waiting, flushBackoffFactor times the duration of the last background
// flush is added.
const (
	flushDelay         = 200 * time.Millisecond
	flushBackoffFactor = 2
)

// UnsealedChanges returns the number of changes since the last Seal.
func (s *Store) UnsealedChanges() int { return len(s.unsealed.changes) }

// Seal marks the current state as consistent. The next Flush saves and publishes it.
func (s *Store) Seal() {
	s.unsealed.view = s.Snapshot()
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	s.sealedView.Store(s.unsealed.view)
	s.sealed = s.sealed.merge(s.unsealed)
	s.seals++
	// If no reader is waiting, drop now the changes that the feed would soon drop anyway.
	if !s.feed.hasReader.Load() {
		last, dropped := lastChanges(s.sealed.changes)
		s.sealed.changes, s.sealed.hasGap = last, s.sealed.hasGap || dropped
	}
	s.unsealed = batch{}
}

// Sealed returns the state as of the last Seal, which may not be durable yet. Use it only for work whose sole
// effect is a later write to the store. Any goroutine may call it.
func (s *Store) Sealed() *View {
	if v := s.sealedView.Load(); v != nil {
		return v
	}
	return s.Published()
}

// Flush makes everything sealed so far durable, and then publishes it. Any goroutine may call it, and
// concurrent callers share one write to the disk. After an error nothing is published and nothing is lost:
// the next Flush tries again.
func (s *Store) Flush() error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	// A caller returns as soon as any flush has covered its own seals. If every caller also flushed what had been
	// sealed since, they would queue up for one disk write each.
	for target := s.seals; s.flushed < target; s.flushDone.Wait() {
		if !s.flushing {
			return s.flushSealed()
		}
	}
	return nil
}

// flushSealed saves and publishes the sealed batch. The caller must hold flushMu, which is released during
// the write.
func (s *Store) flushSealed() error {
	b, seals, saved := s.sealed, s.seals, false
	s.sealed, s.flushing = batch{}, true
	s.flushMu.Unlock()
	defer func() {
		s.flushMu.Lock()
		if saved {
			s.flushed = seals
		} else {
			s.sealed = b.merge(s.sealed)
		}
		s.flushing = false
		s.flushDone.Broadcast()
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

// FlushSoon flushes the sealed state in the background. Use it for writes that have not been acknowledged to
// any client. If the flush fails, the next Flush tries again and reports the error. With shortcuts off,
// FlushSoon flushes before it returns.
func (s *Store) FlushSoon() {
	if s.file == nil || !shortcuts.Enabled() {
		_ = s.Flush() // it cannot fail without a file; with one, the next Flush tries again
	} else if s.flushScheduled.CompareAndSwap(false, true) {
		delay := flushDelay
		if !s.feed.hasReader.Load() {
			delay += flushBackoffFactor * time.Duration(s.lastFlushTime.Load())
		}
		time.AfterFunc(delay, s.backgroundFlush)
	}
}

//nolint:forbidigo // the wall clock decides when state is saved, never what it is
func (s *Store) backgroundFlush() {
	s.flushScheduled.Store(false)
	began := time.Now()
	_ = s.Flush()
	s.lastFlushTime.Store(int64(time.Since(began)))
}

// merge appends the next batch to b, and reuses b's memory.
func (b batch) merge(next batch) batch {
	switch {
	case b.view == nil:
		return next
	case next.view == nil:
		return b
	}
	b.written.merge(next.written)
	if next.hasGap {
		b.changes, b.hasGap = nil, true
	}
	b.view, b.changes = next.view, appendChanges(b.changes, next.changes...)
	return b
}
