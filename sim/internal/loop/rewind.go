package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/store"
)

// A checkpoint shares all that has not changed since, so these bound its cost in memory.
const (
	checkpointEvery   = 10 * time.Minute
	keptPeriodic      = 2
	keptCheckpoints   = 512
	keptRevisionsBack = 200_000
)

// checkpoint is the world at the end of an instant. One is taken after every
// instant with a write from outside, so from any checkpoint up to the next the
// world follows from its timers alone, and every moment between can be replayed.
type checkpoint struct {
	state    *store.View
	at       time.Time
	periodic bool // it only shortens a replay
}

type past struct {
	checkpoints []checkpoint
	touched     bool // there has been a write from outside since the last one
}

// checkpoint is called just before the clock moves.
func (l *Loop) checkpoint() {
	p := &l.past
	if !p.touched && l.clock.Now.Sub(p.checkpoints[len(p.checkpoints)-1].at) < checkpointEvery {
		return
	}
	p.checkpoints = append(p.checkpoints, checkpoint{state: l.Snapshot(), at: l.clock.Now, periodic: !p.touched})
	p.touched = false
	for len(p.checkpoints) > keptCheckpoints || l.store.Revision()-p.checkpoints[0].state.Revision() > keptRevisionsBack {
		p.checkpoints = slices.Delete(p.checkpoints, 0, 1)
	}
	for i, periodic := len(p.checkpoints)-1, 0; i > 0; i-- {
		if p.checkpoints[i].periodic {
			if periodic++; periodic > keptPeriodic {
				p.checkpoints = slices.Delete(p.checkpoints, i, i+1)
			}
		}
	}
}

// Earliest is the time to which Rewind can go back.
func (l *Loop) Earliest() time.Time {
	if len(l.past.checkpoints) == 0 {
		return l.clock.Now
	}
	return l.past.checkpoints[0].at
}

// Restorer makes the store, and whatever is wired to it, hold a snapshot. It is called holding the turn.
type Restorer func(*store.View) error

// Restore replaces the world with a snapshot of it, before which there is no going back. It takes the turn itself.
func (l *Loop) Restore(snapshot *store.View, restore Restorer) error {
	l.driving.Lock()
	defer l.driving.Unlock()
	var failure error
	err := l.Do(func() {
		failure = restore(snapshot)
		l.load()
		l.past = past{touched: true}
	})
	return errors.Join(failure, err)
}

// Rewind takes the world back to how it was d ago, and forgets what followed. It takes the turn itself.
func (l *Loop) Rewind(ctx context.Context, d time.Duration, restore Restorer) error {
	l.driving.Lock()
	defer l.driving.Unlock()
	var failure error
	var target time.Time
	err := l.Do(func() {
		if target = l.clock.Now.Add(-d); d <= 0 {
			failure = fmt.Errorf("cannot rewind by %s: give a positive duration", d)
			return
		}
		if earliest := l.Earliest(); target.Before(earliest) {
			failure = fmt.Errorf("cannot rewind by %s: the past is kept for only %s now; a snapshot keeps a moment for good", d, l.clock.Now.Sub(earliest))
			return
		}
		l.past.checkpoints = slices.DeleteFunc(l.past.checkpoints, func(c checkpoint) bool { return c.at.After(target) })
		failure = restore(l.past.checkpoints[len(l.past.checkpoints)-1].state)
		l.load()
	})
	if err := errors.Join(failure, err); err != nil {
		return err
	}
	return l.runTo(ctx, target)
}
