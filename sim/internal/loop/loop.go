// Package loop holds a world's virtual clock and the single queue of timers that drives it.
//
// The world lock guards the store and everything that uses it. The loop holds the lock while it runs one
// timer, and external requests take it between timers with [Loop.Do]. The clock, the timers and the random
// state are records in the store, so a saved or copied store is all that is needed to continue from the same
// instant.
package loop

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/store"
)

const (
	clockTable = "clock"

	// A long advance flushes its changes to the disk and to watchers as it goes. It prefers to do that between two
	// instants, when few timers are waiting and the counters of Rand are empty.
	publishBetweenInstants = 2048
	publishWithinInstant   = 4 * publishBetweenInstants
)

// ErrPanic wraps a panic in a controller or a request. The rest of that task or request is skipped, and the
// world keeps running.
var ErrPanic = errors.New("internal error")

// clock is the record in which the loop saves the virtual time.
type clock struct {
	Now      time.Time `json:"now"`
	Sequence uint64    `json:"sequence"` // the sequence number of the last timer that was set
}

// Handler runs a task. It is called with the world lock held.
type Handler func(Task)

// Loop is a world's clock and timer queue. The caller of a method must hold the world lock, unless the
// method's comment says otherwise.
type Loop struct {
	// BeforeRequest, if set, is called at the start of each [Loop.Do], to make the writes that timers deferred.
	BeforeRequest func()

	worldLock sync.Mutex
	advanceMu sync.Mutex // held by the one goroutine that is moving the clock

	store        *store.Store
	seed         uint64
	handle       Handler
	clock        clock
	savedClock   clock
	queue        *queue
	randCounters *randCounters
	cause        uint64
	inTimer      bool
	history      history
}

// New returns a loop whose state is kept in s. The start time is used only if s has no clock yet.
func New(s *store.Store, seed uint64, start time.Time, handle Handler) *Loop {
	l := &Loop{store: s, seed: seed, handle: handle}
	l.clock = clock{Now: start.UTC()}
	l.load()
	l.history.externalWrite = true
	return l
}

// load reads the clock, the timers and the counters of Rand from the store.
func (l *Loop) load() {
	if saved, ok := store.RecordsIn[clock](l.store, clockTable).Get("", ""); ok {
		l.clock, l.savedClock = saved, saved
	}
	l.queue, l.randCounters = loadQueue(l.store), loadRandCounters(l.store)
}

// Now is the virtual time.
func (l *Loop) Now() time.Time { return l.clock.Now }

// TimeAt returns the virtual time of a snapshot. It does not need the world lock.
func TimeAt(v *store.View) time.Time {
	saved, _ := store.RecordsAt[clock](v, clockTable).Get("", "")
	return saved.Now
}

// Cause returns the sequence number of the journal entry that the running code is reacting to, or 0 if there
// is none, as for an external request. Timers inherit the cause of the code that schedules them.
func (l *Loop) Cause() uint64 { return l.cause }

// InTimer reports whether the running code was started by a timer, and not by an external request.
func (l *Loop) InTimer() bool { return l.inTimer }

// WithCause calls fn, during which [Loop.Cause] returns cause.
func (l *Loop) WithCause(cause uint64, fn func()) {
	defer func(outer uint64) { l.cause = outer }(l.cause)
	l.cause = cause
	fn()
}

// Do takes the world lock and runs work. It returns once the writes of work are durable and published.
func (l *Loop) Do(work func()) error {
	l.worldLock.Lock()
	var err error
	if l.BeforeRequest != nil {
		err = l.runRecovering(0, l.BeforeRequest)
	}
	l.save()
	before := l.store.WriteCount()
	err = errors.Join(err, l.runRecovering(0, work))
	l.save()
	l.history.externalWrite = l.history.externalWrite || l.store.WriteCount() != before
	l.seal()
	l.worldLock.Unlock()
	return errors.Join(err, l.store.Flush())
}

// Unlocked releases the world lock while it runs slow work, such as a fetch or a webhook call. The work must
// not use anything that the lock guards. Requests are served in the meantime, so what the caller read before
// may be stale afterwards. If the caller is a timer, the clock does not move until the work is done.
func (l *Loop) Unlocked(work func()) {
	l.UnlockedNoFlush(func() {
		_ = l.store.Flush() // after a failure, the next flush tries again and reports the error
		work()
	})
}

// UnlockedNoFlush is like Unlocked, but does not wait for the disk. The work may read the sealed state of the
// store, but not the published state, which can be out of date.
func (l *Loop) UnlockedNoFlush(work func()) {
	cause, inTimer := l.cause, l.inTimer
	l.inTimer = false
	l.seal()
	l.worldLock.Unlock()
	defer func() {
		l.worldLock.Lock()
		l.cause, l.inTimer = cause, inTimer
	}()
	l.store.FlushSoon()
	work()
}

// AdvanceTo runs every timer that is due by t, in order, and leaves the clock at t. It never moves the clock
// backwards. The caller must not hold the world lock.
func (l *Loop) AdvanceTo(ctx context.Context, t time.Time) error {
	return l.advance(ctx, func() time.Time { return t })
}

// Advance is like AdvanceTo, but moves the clock by d, counted from the end of any advance that is in
// progress.
func (l *Loop) Advance(ctx context.Context, d time.Duration) error {
	return l.advance(ctx, func() time.Time { return l.clock.Now.Add(d) })
}

func (l *Loop) advance(ctx context.Context, target func() time.Time) error {
	l.advanceMu.Lock()
	defer l.advanceMu.Unlock()
	l.worldLock.Lock()
	end := target()
	l.worldLock.Unlock()
	return l.runTo(ctx, end)
}

// runTo runs the timers that are due by end. The caller must hold advanceMu, and not the world lock.
func (l *Loop) runTo(ctx context.Context, end time.Time) error {
	for {
		more, err := l.step(end)
		if err = errors.Join(err, ctx.Err()); !more || err != nil {
			return errors.Join(err, l.Do(func() {}))
		}
	}
}

// step runs the next timer that is due by end. If there is none, it moves the clock to end and returns false.
func (l *Loop) step(end time.Time) (more bool, err error) {
	l.worldLock.Lock()
	defer l.worldLock.Unlock()
	next, ok := l.queue.first()
	if !ok || next.Due.After(end) {
		l.moveTo(end)
		return false, nil
	}
	limit := publishWithinInstant
	if next.Due.After(l.clock.Now) {
		limit = publishBetweenInstants
	}
	l.moveTo(next.Due)
	if l.store.UnsealedChanges() >= limit {
		l.seal()
		l.store.FlushSoon()
	}
	l.queue.start(next.Task)
	l.inTimer = true
	err = l.runRecovering(next.Cause, func() { l.handle(next.Task) })
	l.inTimer = false
	l.queue.finish()
	return true, err
}

func (l *Loop) moveTo(t time.Time) {
	if t.After(l.clock.Now) {
		l.checkpoint()
		l.clock.Now = t.UTC()
		l.randCounters.reset()
	}
}

// runRecovering runs work with the given cause, and turns a panic into an error.
func (l *Loop) runRecovering(cause uint64, work func()) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, failure, debug.Stack())
		}
	}()
	l.WithCause(cause, work)
	return nil
}

// Snapshot returns the current state of the whole world, including the clock.
func (l *Loop) Snapshot() *store.View {
	l.seal()
	return l.store.Snapshot()
}

// save writes the timers, the counters of Rand and the clock to the store.
func (l *Loop) save() {
	l.queue.save()
	l.randCounters.save()
	if l.clock != l.savedClock {
		store.RecordsIn[clock](l.store, clockTable).Put("", "", l.clock)
		l.savedClock = l.clock
	}
}

func (l *Loop) seal() {
	l.save()
	l.store.Seal()
}
