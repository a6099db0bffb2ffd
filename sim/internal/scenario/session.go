package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Session holds the assertions that outlast their step. A scenario is one session, and so is a Go test.
type Session struct {
	world *world.World
	// underFaults is true if injected faults may keep objects from ever existing.
	underFaults bool

	// The world lock guards these.
	stops     []func()
	violation func() error

	mu        sync.Mutex // guards the rest
	endChecks []func() error
	commits   []playedCommit
	// assertedCommits is how many of the commits an assertion has followed.
	assertedCommits int
}

type playedCommit struct {
	repo, file string
	line       int
}

// NewSession starts a session. The caller must call [Session.End].
func NewSession(w *world.World) *Session { return &Session{world: w} }

// Play runs a scenario's steps in order, and stops at the first that fails. Any error is an [*Error].
func (s *Session) Play(ctx context.Context, scenario *Scenario) error {
	return s.play(ctx, scenario, Step.play)
}

func (s *Session) play(ctx context.Context, scenario *Scenario, play func(Step, stepEnv) error) error {
	env := stepEnv{
		ctx: ctx, world: s.world, session: s, file: scenario.File,
		omitHistory: scenario.OmitHistory, allowUnreadRepos: scenario.AllowUnreadRepos,
	}
	if err := scenario.checkClusterFits(s.world); err != nil {
		return locate(scenario.File, 0, err)
	}
	if err := s.world.EnableAddOns(scenario.With...); err != nil {
		return locate(scenario.File, 0, err)
	}
	for _, step := range scenario.Steps {
		err := play(step, env)
		if violation := s.Violation(); violation != nil {
			err = violation
		}
		if err != nil {
			return locate(scenario.File, step.Line, err)
		}
	}
	return nil
}

// Commit makes a commit, and returns its SHA. [Session.End] checks that an app reads the repository.
func (s *Session) Commit(commit *Commit) (string, error) {
	sha, err := commit.Apply(s.world)
	if err == nil {
		s.addCommit(commit.Repo, "Commit", 0)
	}
	return sha, err
}

// Violation returns the first violation of a never or an always step, or nil if there has been none.
func (s *Session) Violation() error {
	if len(s.stops) == 0 {
		return nil
	}
	return s.world.Do(func() error {
		if s.violation == nil {
			return nil
		}
		return s.violation()
	})
}

// End stops the never and always steps. It returns an error if one of them was violated, or if an assertion
// passed only because it checked nothing.
func (s *Session) End() error {
	err := s.Violation()
	if s.stopWatching(); err != nil || s.underFaults {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkCommitsAreRead(); err != nil {
		return err
	}
	for _, check := range s.endChecks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) stopWatching() {
	for _, stop := range s.stops {
		_ = s.world.Loop.Do(stop) // it makes no writes, so there is no error to report
	}
}

// checkAtEnd has check called when the session ends, if no step has failed. Only then is it known which objects
// and words ever occur.
func (env stepEnv) checkAtEnd(check func() error) {
	env.session.mu.Lock()
	defer env.session.mu.Unlock()
	env.session.endChecks = append(env.session.endChecks, func() error {
		if err := check(); err != nil {
			return locate(env.file, env.line, err)
		}
		return nil
	})
}

func (s *Session) addCommit(repo, file string, line int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commits = append(s.commits, playedCommit{repo, file, line})
}

func (s *Session) noteAssertion() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assertedCommits = len(s.commits)
}

// checkCommitsAreRead returns an error if an assertion followed a commit to a repository that nothing has
// fetched and no manifest names. Such a commit changes nothing, so an assertion that it does no harm is empty.
func (s *Session) checkCommitsAreRead() error {
	named := sync.OnceValue(func() []string { return givenTo(s.world).repositories() })
	for _, commit := range s.commits[:s.assertedCommits] {
		name := repos.NormalizeURL(commit.repo)
		if s.world.Repos.WasOpened(name) || slices.ContainsFunc(named(), func(url string) bool { return url == name || strings.HasPrefix(url, name+"/") }) {
			continue
		}
		advice := didYouMean(name, slices.DeleteFunc(append(s.world.Repos.HostedNames(), named()...), func(other string) bool { return other == name }))
		if advice == "" {
			advice = "; if that is intended, give its commit step unread: true"
		}
		return &Error{File: commit.file, Line: commit.line, Err: fmt.Errorf("no app reads the repository %s, so this commit tests nothing%s", commit.repo, advice)}
	}
	return nil
}
