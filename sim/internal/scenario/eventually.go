package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// eventuallyInterval is the virtual time between two checks of an eventually step.
const eventuallyInterval = 250 * time.Millisecond

// eventuallyStep advances the clock until all its expectations hold at the same time.
type eventuallyStep struct {
	Within Duration   `yaml:"within"`
	Expect expectStep `yaml:"expect,omitempty"`
	Absent absentStep `yaml:"absent,omitempty"`
}

func (e *eventuallyStep) validate() error {
	err := cmp.Or(require("within", e.Within.Duration > 0), require("a list of objects", len(e.Expect)+len(e.Absent) > 0))
	if len(e.Expect) > 0 {
		err = cmp.Or(err, e.Expect.validate())
	}
	if len(e.Absent) > 0 {
		err = cmp.Or(err, e.Absent.validate())
	}
	return err
}

func (e *eventuallyStep) play(env stepEnv) error {
	deadline := env.world.Now().Add(e.Within.Duration)
	for seen := int64(-1); env.world.Now().Before(deadline); {
		// As a shortcut, the expectations are checked again only if an object has changed.
		if revision := env.world.Store.Published().Revision(); revision != seen || !shortcuts.Enabled() {
			if seen = revision; e.Expect.holds(env) && e.Absent.holds(env) {
				break
			}
		}
		if err := env.world.Advance(env.ctx, min(eventuallyInterval, deadline.Sub(env.world.Now()))); err != nil {
			return err
		}
	}
	err := cmp.Or(e.Expect.play(env), e.Absent.play(env))
	if located := new(Error); errors.As(err, &located) && !isMistake(err) {
		located.Err = fmt.Errorf("after %s, %w", e.Within, located.Err)
	}
	return err
}
