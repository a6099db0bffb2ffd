package argocd

import (
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

const (
	// A wait looks again after a quarter of the time for which nothing has changed, within these bounds.
	shortestPause, longestPause = 250 * time.Millisecond, 10 * time.Second
	// pausedHorizon ends a wait with no timeout on a paused clock, which would otherwise run ahead for ever.
	pausedHorizon = time.Hour
)

var errTimeout = errors.New("timed out")

type clockState struct {
	Now   time.Time `json:"now"`
	Speed sim.Speed `json:"speed"`
}

func (s *session) clock() (state clockState, err error) {
	err = s.get("/api/clock", &state)
	return state, err
}

// pass lets time go by: virtual time if the clock is paused, and otherwise a moment of real time.
func (s *session) pass(clock clockState, virtual time.Duration) error {
	if clock.Speed != sim.Paused {
		select {
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-time.After(shortestPause):
			return nil
		}
	}
	if !s.toldOfClock {
		s.toldOfClock = true
		fmt.Fprintln(s.errOut, "The clock is paused, so this command advances it while it waits.")
	}
	return s.post("/api/clock/advance", map[string]string{"duration": virtual.String()}, &clock)
}

// watch shows an Application to done, with the virtual time, until that is content
// or a timeout other than 0 has passed. It returns what it saw last.
func (s *session) watch(app string, timeout time.Duration, done func(*api.Application, time.Time) (bool, error)) (*sim.Inspection, error) {
	began, err := s.clock()
	if err != nil {
		return nil, err
	}
	if timeout == 0 && began.Speed == sim.Paused {
		timeout = pausedHorizon
	}
	version, changed := "", began.Now
	for clock, first := began, true; ; first = false {
		seen, err := s.inspect(app)
		if err != nil {
			return nil, err
		}
		// The first look is never the last: the controller may not yet have seen what was done just before.
		if finished, err := done(seen.Application, clock.Now); finished && !first || err != nil {
			return seen, err
		}
		if seen.Application.ResourceVersion != version {
			version, changed = seen.Application.ResourceVersion, clock.Now
		}
		pause, left := min(max(clock.Now.Sub(changed)/4, shortestPause), longestPause), began.Now.Add(timeout).Sub(clock.Now)
		if timeout > 0 {
			if pause = min(pause, left); left <= 0 {
				return seen, errors.Join(errTimeout, errorf("timed out (%.0fs) waiting for app %q match desired state", timeout.Seconds(), app))
			}
		}
		if err := s.pass(clock, pause); err != nil {
			return nil, err
		}
		if clock, err = s.clock(); err != nil {
			return nil, err
		}
	}
}

// refresh asks for a comparison, and waits for it.
func (s *session) refresh(app string, hard bool, timeout time.Duration) (*sim.Inspection, error) {
	if err := s.act(app, "refresh", map[string]bool{"hard": hard}); err != nil {
		return nil, err
	}
	return s.watch(app, timeout, func(app *api.Application, _ time.Time) (bool, error) { return !awaitsRefresh(app), nil })
}

func awaitsRefresh(app *api.Application) bool {
	_, asked := app.Annotations[api.AnnotationRefresh]
	return asked
}
