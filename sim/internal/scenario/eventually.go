package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// eventuallyInterval is the virtual time between two checks of an eventually step.
const eventuallyEvery = 250 * time.Millisecond

// eventuallyStep advances the clock until all its expectations hold at the same time.
type Eventually struct {
	Within Duration `yaml:"within"`
	Expect Expect   `yaml:"expect,omitempty"`
	Absent Absent   `yaml:"absent,omitempty"`
}

func (e *Eventually) check() error {
	return cmp.Or(need("within", e.Within.Duration > 0), checkPartials(append(e.Expect[:len(e.Expect):len(e.Expect)], e.Absent...)))
}

func (e *Eventually) play(t target) error {
	deadline := t.world.Now().Add(e.Within.Duration)
	for seen := int64(-1); t.world.Now().Before(deadline); {
		// As a shortcut, the expectations are checked again only if an object has changed.
		if revision := t.world.Store.Published().Revision(); revision != seen || !shortcuts.Enabled() {
			if seen = revision; e.Expect.hold(t) && e.Absent.play(t) == nil {
				return nil
			}
		}
		if err := t.world.Advance(t.ctx, min(eventuallyEvery, deadline.Sub(t.world.Now()))); err != nil {
			return err
		}
	}
	err := cmp.Or(e.Expect.play(t), e.Absent.play(t))
	if located := new(Error); errors.As(err, &located) {
		located.Err = fmt.Errorf("after %s, %w", e.Within, located.Err)
	}
	return err
}
