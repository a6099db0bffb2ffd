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

const defaultFaultDuration = 30 * time.Second

// faultStep injects a fault for a fixed duration. It does not advance the clock.
type faultStep struct {
	Kind  world.FaultKind `yaml:"kind"`
	After Duration        `yaml:"after,omitempty"`
	For   Duration        `yaml:"for,omitempty"`
}

func (f *faultStep) validate() error {
	if !slices.Contains(world.FaultKinds(), f.Kind) {
		return fmt.Errorf("kind is %q; use one of %s", f.Kind, world.FaultKinds())
	}
	return nil
}

func (f *faultStep) play(env stepEnv) error {
	fault := world.Fault{Kind: f.Kind, Cluster: env.cluster.Name, After: f.After.Duration, For: cmp.Or(f.For.Duration, defaultFaultDuration)}
	return env.world.Loop.Do(func() { env.world.Inject(fault) })
}

// PlayUnderFaults plays the scenario in a world with injected faults, and then lets the world settle. Faults
// change when things happen, so expect and absent steps are skipped, and failed steps are ignored. The result
// is an error only if a never or always step is violated, a controller panics or ctx ends. The caller must
// check whether the world settled.
func (s *Scenario) PlayUnderFaults(ctx context.Context, w *world.World) error {
	withSettle := *s
	withSettle.Steps = append(slices.Clip(s.Steps), Step{Settle: &settleStep{Duration{world.DefaultHorizon}}})
	session := NewSession(w)
	session.underFaults = true
	return withSettle.playWith(ctx, session, func(step Step, env stepEnv) error {
		if step.Expect != nil || step.Absent != nil {
			return nil
		}
		if err := step.play(env); errors.Is(err, loop.ErrPanic) {
			return err
		}
		return ctx.Err()
	})
}
