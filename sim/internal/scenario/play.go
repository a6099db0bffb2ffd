package scenario

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// stepEnv is the environment that a step runs in.
type stepEnv struct {
	ctx     context.Context
	world   *world.World
	cluster *world.Cluster
	// folder is the base of the scenario's relative paths.
	folder string
	// included lists the included files that are being played, to detect cycles.
	included    []string
	omitHistory bool
	neverChecks *neverChecks
}

// write runs work with the world lock held, and gives it a client that writes as the field manager.
func (env stepEnv) write(manager string, work func(apiserver.Client) error) error {
	return env.world.Do(func() error { return work(env.cluster.API.Client(manager)) })
}

// Origin returns the seed, start time and profile of the world that the scenario needs.
func (s *Scenario) Origin() world.Origin {
	return world.Origin{Seed: s.Seed, Start: s.Start, Profile: s.Profile}
}

// Play runs the steps in order, and stops at the first that fails. Any error is an [*Error].
func (s *Scenario) Play(ctx context.Context, w *world.World) error {
	return s.playWith(ctx, w, Step.play)
}

// playWith is like Play, but calls play to run each step.
func (s *Scenario) playWith(ctx context.Context, w *world.World, play func(Step, stepEnv) error) error {
	env := stepEnv{ctx: ctx, world: w, folder: filepath.Dir(s.File), omitHistory: s.OmitHistory, neverChecks: &neverChecks{}}
	defer env.neverChecks.stopWatching(w)
	for _, step := range s.Steps {
		err := play(step, env)
		if violation := env.neverChecks.violation(w); violation != nil {
			err = violation
		}
		if err != nil {
			return locate(s.File, step.Line, err)
		}
	}
	return nil
}

// Play runs a single step.
func (s Step) Play(ctx context.Context, w *world.World) error {
	return s.play(stepEnv{ctx: ctx, world: w, neverChecks: &neverChecks{}})
}

func (s Step) play(env stepEnv) error {
	verb, action, err := s.action()
	if err != nil {
		return err
	}
	if env.cluster, err = env.world.Cluster(s.Cluster); err != nil {
		return err
	}
	err = action.play(env)
	if s.writesObjects() {
		if err := env.world.Loop.Do(func() { recordPlayed(env.world, s, err) }); err != nil {
			return err
		}
	}
	switch {
	case s.Fails == nil:
		return err
	case err == nil:
		return fmt.Errorf("%s succeeded, but should have failed with %q", verb, *s.Fails)
	case !matchText(*s.Fails, err.Error()):
		return fmt.Errorf("%s failed with a different error:\n  want: %s\n  got:  %w", verb, *s.Fails, err)
	}
	return nil
}

func (s Step) writesObjects() bool {
	return s.Commit == nil && s.Include == nil && !s.passesTime() && !s.asserts()
}

func (s Step) passesTime() bool { return s.Advance != nil || s.Settle != nil || s.Eventually != nil }

func (s Step) asserts() bool { return s.Expect != nil || s.Absent != nil || s.Never != nil }

// advanceStep advances the clock by its duration.
type advanceStep struct{ Duration }

func (a *advanceStep) validate() error { return nil }

func (a *advanceStep) play(env stepEnv) error { return env.world.Advance(env.ctx, a.Duration.Duration) }

// settleStep advances the clock until the world has settled. It fails if that takes longer than its duration.
type settleStep struct{ Duration }

func (s *settleStep) validate() error { return nil }

func (s *settleStep) play(env stepEnv) error { return env.world.Settle(env.ctx, s.Duration.Duration) }

func require(field string, given bool) error {
	if !given {
		return fmt.Errorf("%s is missing", field)
	}
	return nil
}
