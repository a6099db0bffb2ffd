package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/store"
)

// These limits bound the memory that checkpoints use. A checkpoint costs only what has changed since it was
// taken, and shares the rest with the current state.
const (
	checkpointInterval     = 10 * time.Minute
	maxPeriodicCheckpoints = 2
	maxCheckpoints         = 512
	maxRewindRevisions     = 200_000
)

// checkpoint is the state of the world at the end of an instant. A checkpoint is taken after every instant
// that had an external write. Between two checkpoints only timers change the world, so any moment in between
// can be reached by running the timers again.
type checkpoint struct {
	state    *store.View
	at       time.Time
	periodic bool // taken only to shorten a rewind, and not because of an external write
}

type history struct {
	checkpoints   []checkpoint
	externalWrite bool // true if there has been an external write since the last checkpoint
}

// checkpoint takes a checkpoint if one is due, and drops old ones. It is called just before the clock moves.
func (l *Loop) checkpoint() {
	p := &l.history
	if !p.externalWrite && l.clock.Now.Sub(p.checkpoints[len(p.checkpoints)-1].at) < checkpointInterval {
		return
	}
	p.checkpoints = append(p.checkpoints, checkpoint{state: l.Snapshot(), at: l.clock.Now, periodic: !p.externalWrite})
	p.externalWrite = false
	for len(p.checkpoints) > maxCheckpoints || l.store.Revision()-p.checkpoints[0].state.Revision() > maxRewindRevisions {
		p.checkpoints = slices.Delete(p.checkpoints, 0, 1)
	}
	for i, periodic := len(p.checkpoints)-1, 0; i > 0; i-- {
		if p.checkpoints[i].periodic {
			if periodic++; periodic > maxPeriodicCheckpoints {
				p.checkpoints = slices.Delete(p.checkpoints, i, i+1)
			}
		}
	}
}

// EarliestRewind returns the earliest time that Rewind can go back to.
func (l *Loop) EarliestRewind() time.Time {
	if len(l.history.checkpoints) == 0 {
		return l.clock.Now
	}
	return l.history.checkpoints[0].at
}

// Pin protects the external writes so far from being undone: a rewind can go back to the instant of the last one,
// and no further. It also applies write to the store and to the checkpoints, so that no rewind undoes that either.
// write must change only records that no timer reads.
func (l *Loop) Pin(write func(*store.Store)) {
	p := &l.history
	if p.externalWrite {
		p.checkpoints = nil
	}
	for i, c := range slices.Backward(p.checkpoints) {
		amended := store.From(c.state)
		write(amended)
		p.checkpoints[i].state = amended.Snapshot()
		if !c.periodic {
			p.checkpoints = slices.Delete(p.checkpoints, 0, i)
			break
		}
	}
	write(l.store)
}

// Restorer loads a snapshot into the store and into everything that uses the store. It is called with the
// world lock held.
type Restorer func(*store.View) error

// Backup saves the state that a restore or a rewind is about to replace. It is called with the world lock held,
// so no write can come in between. If it fails, the state is not replaced.
type Backup func(*store.View) error

// Restore replaces the world's state with a snapshot. Afterwards Rewind cannot go back past that snapshot.
// The caller must not hold the world lock.
func (l *Loop) Restore(snapshot *store.View, backup Backup, restore Restorer) error {
	l.advanceMu.Lock()
	defer l.advanceMu.Unlock()
	var failure error
	err := l.Do(func() {
		if failure = backup(l.Snapshot()); failure != nil {
			return
		}
		failure = restore(snapshot)
		l.load()
		l.history = history{externalWrite: true}
	})
	return errors.Join(failure, err)
}

// Rewind returns the world to its state of d ago, and discards everything after that. The caller must not
// hold the world lock.
func (l *Loop) Rewind(ctx context.Context, d time.Duration, backup Backup, restore Restorer) error {
	l.advanceMu.Lock()
	defer l.advanceMu.Unlock()
	var failure error
	var target time.Time
	err := l.Do(func() {
		if target = l.clock.Now.Add(-d); d <= 0 {
			failure = fmt.Errorf("cannot rewind by %s: give a positive duration", d)
			return
		}
		if earliest := l.EarliestRewind(); target.Before(earliest) {
			failure = fmt.Errorf("cannot rewind by %s: the past is kept for only %s; to keep a state for longer, save a snapshot", d, l.clock.Now.Sub(earliest))
			return
		}
		if failure = backup(l.Snapshot()); failure != nil {
			return
		}
		l.history.checkpoints = slices.DeleteFunc(l.history.checkpoints, func(c checkpoint) bool { return c.at.After(target) })
		failure = restore(l.history.checkpoints[len(l.history.checkpoints)-1].state)
		l.load()
	})
	if err := errors.Join(failure, err); err != nil {
		return err
	}
	return l.runTo(ctx, target)
}
