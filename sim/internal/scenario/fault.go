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

// faultStep injects a fault for a fixed duration. It does not advance the clock.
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

// PlayUnderFaults plays the scenario in a world with injected faults, and then lets the world settle. Faults
// change when things happen, so expect and absent steps are skipped, and failed steps are ignored. The result
// is an error only if a never step is violated, a controller panics or ctx ends. The caller must check
// whether the world settled.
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
