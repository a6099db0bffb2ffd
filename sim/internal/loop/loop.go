// Package loop is the virtual clock and the one queue of work that drives a world.
//
// Whoever holds the turn owns the world: the store and everything wired to it.
// The loop takes the turn for one timer at a time, and requests from outside
// take it between timers with [Loop.Do]. The clock, the timers and the random
// state are records in the store, so saving or copying the store is enough to
// carry on from the same instant.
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

	// publishEvery bounds how many changes a long advance holds back from watchers and from the disk.
	publishEvery = 2048
)

// ErrPanic wraps a panic in a controller or a request. The world carries on without that step.
var ErrPanic = errors.New("internal error")

// clock is the loop's own record.
type clock struct {
	Now      time.Time `json:"now"`
	Sequence uint64    `json:"sequence"` // of the last timer set
}

// Handler does a task's work, holding the turn.
type Handler func(Task)

// Loop is a world's clock and queue. Methods need the turn unless they say otherwise.
type Loop struct {
	// BeforeRequest, if set, runs before each [Loop.Do], to finish what timers have put off.
	BeforeRequest func()

	turn    sync.Mutex
	driving sync.Mutex // one goroutine at a time moves the clock

	store   *store.Store
	seed    uint64
	handle  Handler
	clock   clock
	saved   clock
	queue   *queue
	draws   *draws
	cause   uint64
	ticking bool
	past    past
}

// New returns the loop whose state is in s. The start applies only if s has no clock yet.
func New(s *store.Store, seed uint64, start time.Time, handle Handler) *Loop {
	l := &Loop{store: s, seed: seed, handle: handle}
	l.clock = clock{Now: start.UTC()}
	l.load()
	l.past.touched = true
	return l
}

// load takes up the clock, the timers and the draws that the store holds.
func (l *Loop) load() {
	if saved, ok := store.RecordsIn[clock](l.store, clockTable).Get("", ""); ok {
		l.clock, l.saved = saved, saved
	}
	l.queue, l.draws = loadQueue(l.store), loadDraws(l.store)
}

// Now is the virtual time.
func (l *Loop) Now() time.Time { return l.clock.Now }

// TimeAt is the virtual time of a snapshot. It needs no turn.
func TimeAt(v *store.View) time.Time {
	saved, _ := store.RecordsAt[clock](v, clockTable).Get("", "")
	return saved.Now
}

// Cause identifies what the work in hand is a reaction to; 0 is the outside
// world. Timers inherit it.
func (l *Loop) Cause() uint64 { return l.cause }

// Ticking reports whether the work in hand is a timer's, and not from outside.
func (l *Loop) Ticking() bool { return l.ticking }

// Because runs react with the given cause.
func (l *Loop) Because(cause uint64, react func()) {
	defer func(outer uint64) { l.cause = outer }(l.cause)
	l.cause = cause
	react()
}

// Do waits for the turn, runs work, and returns once its effects are durable and published.
func (l *Loop) Do(work func()) error {
	l.turn.Lock()
	var err error
	if l.BeforeRequest != nil {
		err = l.guard(0, l.BeforeRequest)
	}
	l.save()
	before := l.store.Writes()
	err = errors.Join(err, l.guard(0, work))
	l.save()
	l.past.touched = l.past.touched || l.store.Writes() != before
	l.seal()
	l.turn.Unlock()
	return errors.Join(err, l.store.Flush())
}

// Unlocked gives up the turn while slow work runs, such as a fetch or a webhook
// call, which must not touch the world. Requests are served meanwhile, so
// anything read before may be stale afterwards. If a timer is running, the clock holds.
func (l *Loop) Unlocked(work func()) {
	l.UnlockedNoFlush(func() {
		_ = l.store.Flush() // a failure is kept, and reported by the next flush
		work()
	})
}

// UnlockedNoFlush is Unlocked without waiting for the disk, for work that reads the store only
// as it was sealed, never as it is published.
func (l *Loop) UnlockedNoFlush(work func()) {
	cause, ticking := l.cause, l.ticking
	l.ticking = false
	l.seal()
	l.turn.Unlock()
	defer func() {
		l.turn.Lock()
		l.cause, l.ticking = cause, ticking
	}()
	l.store.FlushSoon()
	work()
}

// AdvanceTo runs every timer that is due by t, in order, and leaves the clock
// at t. It takes the turn itself. The clock never goes back.
func (l *Loop) AdvanceTo(ctx context.Context, t time.Time) error {
	return l.drive(ctx, func() time.Time { return t })
}

// Advance is AdvanceTo for a time counted from when the clock is free to move.
func (l *Loop) Advance(ctx context.Context, d time.Duration) error {
	return l.drive(ctx, func() time.Time { return l.clock.Now.Add(d) })
}

func (l *Loop) drive(ctx context.Context, target func() time.Time) error {
	l.driving.Lock()
	defer l.driving.Unlock()
	l.turn.Lock()
	end := target()
	l.turn.Unlock()
	return l.runTo(ctx, end)
}

// runTo is for the goroutine that is driving.
func (l *Loop) runTo(ctx context.Context, end time.Time) error {
	for {
		more, err := l.step(end)
		if err = errors.Join(err, ctx.Err()); !more || err != nil {
			return errors.Join(err, l.Do(func() {}))
		}
	}
}

// step runs the next timer that is due by end or, if there is none, moves the clock there.
func (l *Loop) step(end time.Time) (more bool, err error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	next, ok := l.queue.first()
	if !ok || next.Due.After(end) {
		l.moveTo(end)
		return false, nil
	}
	l.moveTo(next.Due)
	l.queue.start(next.Task)
	l.ticking = true
	err = l.guard(next.Cause, func() { l.handle(next.Task) })
	l.ticking = false
	l.queue.finish()
	if l.store.Unsealed() >= publishEvery {
		l.seal()
		l.store.FlushSoon()
	}
	return true, err
}

func (l *Loop) moveTo(t time.Time) {
	if t.After(l.clock.Now) {
		l.checkpoint()
		l.clock.Now = t.UTC()
		l.draws.reset()
	}
}

func (l *Loop) guard(cause uint64, work func()) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, failure, debug.Stack())
		}
	}()
	l.Because(cause, work)
	return nil
}

// Snapshot returns the whole world's present state, the clock included.
func (l *Loop) Snapshot() *store.View {
	l.seal()
	return l.store.Snapshot()
}

// save puts into the store what the loop has so far kept to itself.
func (l *Loop) save() {
	l.queue.save()
	l.draws.save()
	if l.clock != l.saved {
		store.RecordsIn[clock](l.store, clockTable).Put("", "", l.clock)
		l.saved = l.clock
	}
}

func (l *Loop) seal() {
	l.save()
	l.store.Seal()
}
