package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/pace"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Speed is how the clock moves by itself: one of the constants, or a factor such as "10x".
type Speed string

// The speeds that have names.
const (
	// Paused moves only on Advance and Settle.
	Paused Speed = pace.Paused
	// Real keeps up with the wall clock.
	Real Speed = pace.Real
	// Auto is Real, but jumps ahead whenever something is pending.
	Auto Speed = pace.Auto
)

// Validate says what is wrong with a speed.
func (s Speed) Validate() error {
	_, err := pace.Factor(string(s))
	return err
}

// ErrUnsettled is what [Cluster.Settle] wraps when it gives up.
var ErrUnsettled = errors.New("not settled")

// Advance returns once that much virtual time has passed.
func (c *Cluster) Advance(ctx context.Context, d time.Duration) error { return c.world.Advance(ctx, d) }

// Settle lets time pass until no operation, rollout, retry or heal is pending
// and a whole poll cycle changes only timestamps. After the horizon, an hour if
// it is 0, it gives up and says what is still moving.
func (c *Cluster) Settle(ctx context.Context, horizon time.Duration) error {
	err := c.world.Settle(ctx, cmp.Or(horizon, world.Horizon))
	if unsettled := new(world.UnsettledError); errors.As(err, &unsettled) {
		return fmt.Errorf("%w %s", ErrUnsettled, unsettled.Details())
	}
	return err
}

// Step lets time pass up to the next change, or for an hour if there is none.
func (c *Cluster) Step(ctx context.Context) error { return c.world.Step(ctx) }

// Speed returns how the clock moves by itself.
func (c *Cluster) Speed() Speed { return Speed(c.pacer.Pace()) }

// SetSpeed changes how the clock moves by itself.
func (c *Cluster) SetSpeed(speed Speed) error { return c.pacer.Set(string(speed)) }

// Resume returns to the speed before the pause, or to Real.
func (c *Cluster) Resume() error { return c.pacer.Resume() }
