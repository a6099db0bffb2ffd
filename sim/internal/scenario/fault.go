package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const defaultSpell = 30 * time.Second

// Fault makes the world misbehave for a while. It does not let time pass.
type Fault struct {
	Kind  world.FaultKind `yaml:"kind"`
	After Duration        `yaml:"after,omitempty"`
	For   Duration        `yaml:"for,omitempty"`
}

func (f *Fault) check() error {
	if !slices.Contains(world.FaultKinds(), f.Kind) {
		return fmt.Errorf("kind is %q; use one of %s", f.Kind, world.FaultKinds())
	}
	return nil
}

func (f *Fault) play(t target) error {
	fault := world.Fault{Kind: f.Kind, Cluster: t.cluster.Name, After: f.After.Duration, For: cmp.Or(f.For.Duration, defaultSpell)}
	return t.world.Loop.Do(func() { t.world.Inject(fault) })
}

// Endure plays the scenario for its actions alone, and then settles. Faults
// shift every moment, so only its never steps are still held to. Whether the
// world settled is left for the caller to judge from its state.
func (s *Scenario) Endure(ctx context.Context, w *world.World) error {
	enduring := *s
	enduring.Steps = append(slices.Clip(s.Steps), Step{Settle: &Settle{Duration{world.Horizon}}})
	return enduring.playWith(ctx, w, func(step Step, t target) error {
		if step.Expect != nil || step.Absent != nil {
			return nil
		}
		if err := step.play(t); errors.Is(err, loop.ErrPanic) {
			return err
		}
		return ctx.Err()
	})
}
