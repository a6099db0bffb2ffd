package scenario

import (
	"context"
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// target is what a step acts on.
type target struct {
	ctx     context.Context
	world   *world.World
	cluster *world.Cluster
}

// write runs work holding the turn, with a client that writes as kubectl would.
func (t target) write(manager string, work func(apiserver.Client) error) error {
	return t.world.Do(func() error { return work(t.cluster.API.Client(manager)) })
}

// Origin is the world that the scenario asks for.
func (s *Scenario) Origin() world.Origin {
	return world.Origin{Seed: s.Seed, Start: s.Start, Profile: s.Profile}
}

// Play carries the steps out, and stops at the first that does not do as it
// says. Its error is an [*Error].
func (s *Scenario) Play(ctx context.Context, w *world.World) error {
	for _, step := range s.Steps {
		if err := step.Play(ctx, w); err != nil {
			return locate(s.File, step.Line, err)
		}
	}
	return nil
}

// Play carries one step out.
func (s Step) Play(ctx context.Context, w *world.World) error {
	verb, action, err := s.action()
	if err != nil {
		return err
	}
	cluster, err := w.Cluster(s.Cluster)
	if err != nil {
		return err
	}
	err = action.play(target{ctx: ctx, world: w, cluster: cluster})
	switch {
	case s.Fails == nil:
		return err
	case err == nil:
		return fmt.Errorf("%s succeeded, want the error %q", verb, *s.Fails)
	case !matchText(*s.Fails, err.Error()):
		return fmt.Errorf("%s failed with another error:\n  want: %s\n  got:  %w", verb, *s.Fails, err)
	}
	return nil
}

// Commit commits to a hosted repository, and tells nobody.
type Commit struct {
	Repo    string             `yaml:"repo"`
	Branch  string             `yaml:"branch,omitempty"`
	Tag     string             `yaml:"tag,omitempty"`
	Message string             `yaml:"message,omitempty"`
	Files   map[string]*string `yaml:"files"`
}

func (c *Commit) check() error { return need("repo", c.Repo != "") }

func (c *Commit) play(t target) error {
	return t.world.Do(func() error {
		_, err := t.world.Commit(repos.Commit{URL: c.Repo, Files: c.Files, Branch: c.Branch, Tag: c.Tag, Message: c.Message})
		return err
	})
}

// Advance lets that much time pass.
type Advance struct{ Duration }

func (a *Advance) check() error { return nil }

func (a *Advance) play(t target) error { return t.world.Advance(t.ctx, a.Duration.Duration) }

// Settle lets time pass until all is at rest, which must take less than its duration.
type Settle struct{ Duration }

func (s *Settle) check() error { return nil }

func (s *Settle) play(t target) error { return t.world.Settle(t.ctx, s.Duration.Duration) }

func need(field string, given bool) error {
	if !given {
		return fmt.Errorf("%s is missing", field)
	}
	return nil
}
