package scenario

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// stepEnv is the environment that a step runs in.
type stepEnv struct {
	ctx     context.Context
	world   *world.World
	cluster *world.Cluster
	session *Session
	// file and line locate the step. Relative paths start from the file's folder.
	file string
	line int
	// included lists the included files that are being played, to detect cycles.
	included         []string
	omitHistory      bool
	allowUnreadRepos bool
}

// reader reads the step's cluster as last published.
func (env stepEnv) reader() apiserver.Reader { return env.cluster.API.At(env.world.Store.Published()) }

// path returns the file that a path in the scenario refers to.
func (env stepEnv) path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(env.file), name)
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
	return s.playWith(ctx, NewSession(w), Step.play)
}

// PlayObserved is like Play, but calls beforeStep before each step.
func (s *Scenario) PlayObserved(ctx context.Context, w *world.World, beforeStep func()) error {
	return s.playWith(ctx, NewSession(w), func(step Step, env stepEnv) error {
		beforeStep()
		return step.play(env)
	})
}

// playWith is like Play, but calls play to run each step. It ends the session.
func (s *Scenario) playWith(ctx context.Context, session *Session, play func(Step, stepEnv) error) error {
	if err := session.play(ctx, s, play); err != nil {
		session.stopWatching()
		return err
	}
	return session.End()
}

// Play runs a single step that asserts nothing.
func (s Step) Play(ctx context.Context, w *world.World) error {
	return s.play(stepEnv{ctx: ctx, world: w, session: NewSession(w)})
}

func (s Step) play(env stepEnv) error {
	s, err := s.withManifestsRead(env)
	if err != nil {
		return err
	}
	verb, action, err := s.action()
	if err != nil {
		return err
	}
	if env.cluster, err = env.world.Cluster(s.Cluster); err != nil {
		return err
	}
	if env.line = s.Line; s.asserts() {
		env.session.noteAssertion()
	}
	err = action.play(env)
	if s.writesObjects() {
		if err := env.world.Loop.Do(func() { recordPlayed(env.world, s, err) }); err != nil {
			return err
		}
	}
	switch {
	case s.Fails == nil, isMistake(err):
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

func (s Step) asserts() bool {
	return s.Expect != nil || s.Absent != nil || s.Eventually != nil || s.IsInvariant()
}

// IsInvariant reports whether the step is a never or an always step, which holds until the scenario ends.
func (s Step) IsInvariant() bool { return s.Never != nil || s.Always != nil }

// CanFail reports whether any step checks the cluster's state, or includes steps that may.
func (s *Scenario) CanFail() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool {
		return step.asserts() || step.Fails != nil || step.Settle != nil || step.Include != nil
	})
}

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
