package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/clockspeed"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Speed is how fast the virtual clock runs on its own: one of the constants, or a factor such as "10x".
type Speed string

// The named speeds.
const (
	// Paused stops the clock. Only calls such as Advance and Settle move it.
	Paused Speed = clockspeed.Paused
	// Real runs at the speed of the wall clock.
	Real Speed = clockspeed.Real
	// Auto is like Real, but jumps ahead whenever work is pending.
	Auto Speed = clockspeed.Auto
)

// Validate returns an error if the speed is not valid.
func (s Speed) Validate() error {
	_, err := clockspeed.Factor(string(s))
	return err
}

// ErrUnsettled is wrapped by the error that [Cluster.Settle] returns when it gives up.
var ErrUnsettled = errors.New("not settled")

// Advance lets d of virtual time pass.
func (c *Cluster) Advance(ctx context.Context, d time.Duration) error { return c.world.Advance(ctx, d) }

// Settle lets virtual time pass until no sync, rollout, retry or self-heal is pending, and a whole poll cycle has
// changed nothing but the records of polls. If that has not happened by the horizon, Settle returns an error that lists what is
// still changing. A horizon of 0 means an hour, or two poll cycles if that is longer.
func (c *Cluster) Settle(ctx context.Context, horizon time.Duration) (err error) {
	if horizon == 0 {
		err = c.world.SettleByDefault(ctx)
	} else {
		err = c.world.Settle(ctx, horizon)
	}
	if unsettled, ok := errors.AsType[*world.UnsettledError](err); ok {
		return fmt.Errorf("%w %s", ErrUnsettled, unsettled.Details())
	}
	return err
}

// Step lets virtual time pass until the next change, or for an hour if nothing changes.
func (c *Cluster) Step(ctx context.Context) error { return c.world.Step(ctx) }

// Speed returns the clock's speed.
func (c *Cluster) Speed() Speed { return Speed(c.pacer.Speed()) }

// SetSpeed changes the clock's speed.
func (c *Cluster) SetSpeed(speed Speed) error { return c.pacer.SetSpeed(string(speed)) }

// Resume returns to the speed that the clock had before it was paused, or to Real if it has never run.
func (c *Cluster) Resume() error { return c.pacer.Resume() }
