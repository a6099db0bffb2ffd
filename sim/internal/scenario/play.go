package scenario

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// stepEnv is the environment that a step runs in.
type target struct {
	ctx     context.Context
	world   *world.World
	cluster *world.Cluster
	// folder is the base of the scenario's relative paths.
	folder string
	// included lists the included files that are being played, to detect cycles.
	included []string
	terse    bool
	guards   *guards
}

// write runs work with the world lock held, and gives it a client that writes as the field manager.
func (t target) write(manager string, work func(apiserver.Client) error) error {
	return t.world.Do(func() error { return work(t.cluster.API.Client(manager)) })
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
func (s *Scenario) playWith(ctx context.Context, w *world.World, play func(Step, target) error) error {
	t := target{ctx: ctx, world: w, folder: filepath.Dir(s.File), terse: s.Terse, guards: &guards{}}
	defer t.guards.dismiss(w)
	for _, step := range s.Steps {
		err := play(step, t)
		if breach := t.guards.breach(w); breach != nil {
			err = breach
		}
		if err != nil {
			return locate(s.File, step.Line, err)
		}
	}
	return nil
}

// Play runs a single step.
func (s Step) Play(ctx context.Context, w *world.World) error {
	return s.play(target{ctx: ctx, world: w, guards: &guards{}})
}

func (s Step) play(t target) error {
	verb, action, err := s.action()
	if err != nil {
		return err
	}
	if t.cluster, err = t.world.Cluster(s.Cluster); err != nil {
		return err
	}
	err = action.play(t)
	if s.writesObjects() {
		if err := t.world.Loop.Do(func() { recordOutcome(t.world, s, err) }); err != nil {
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
type Advance struct{ Duration }

func (a *Advance) check() error { return nil }

func (a *Advance) play(t target) error { return t.world.Advance(t.ctx, a.Duration.Duration) }

// settleStep advances the clock until the world has settled. It fails if that takes longer than its duration.
type Settle struct{ Duration }

func (s *Settle) check() error { return nil }

func (s *Settle) play(t target) error { return t.world.Settle(t.ctx, s.Duration.Duration) }

func need(field string, given bool) error {
	if !given {
		return fmt.Errorf("%s is missing", field)
	}
	return nil
}
