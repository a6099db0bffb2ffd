package argocd

import (
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

const (
	// The poll interval is a quarter of the time since the Application last changed, within these bounds.
	minPollInterval, maxPollInterval = 250 * time.Millisecond, 10 * time.Second
	// pausedClockTimeout is the default timeout when the clock is paused. Without it, a wait that never succeeds
	// would advance the clock forever.
	pausedClockTimeout = time.Hour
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

// sleep waits between two polls. If the clock is paused, sleep advances it by the given virtual duration.
// Otherwise it waits for minPollInterval of real time.
func (s *session) sleep(clock clockState, virtual time.Duration) error {
	if clock.Speed != sim.Paused {
		select {
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-time.After(minPollInterval):
			return nil
		}
	}
	if !s.printedClockNotice {
		s.printedClockNotice = true
		fmt.Fprintln(s.errOut, "The clock is paused, so this command advances it while it waits.")
	}
	return s.post("/api/clock/advance", map[string]string{"duration": virtual.String()}, &clock)
}

// watch polls an Application and passes it to done with the virtual time, until done returns true or the
// timeout expires. A timeout of 0 means none, unless the clock is paused. watch returns the result of the
// last poll.
func (s *session) watch(app string, timeout time.Duration, done func(*api.Application, time.Time) (bool, error)) (*sim.Inspection, error) {
	start, err := s.clock()
	if err != nil {
		return nil, err
	}
	if timeout == 0 && start.Speed == sim.Paused {
		timeout = pausedClockTimeout
	}
	version, changed := "", start.Now
	for clock, first := start, true; ; first = false {
		inspection, err := s.inspect(app)
		if err != nil {
			return nil, err
		}
		// The first poll never ends the wait, because the controller may not have seen the latest request yet.
		if finished, err := done(inspection.Application, clock.Now); finished && !first || err != nil {
			return inspection, err
		}
		if inspection.Application.ResourceVersion != version {
			version, changed = inspection.Application.ResourceVersion, clock.Now
		}
		pause, left := min(max(clock.Now.Sub(changed)/4, minPollInterval), maxPollInterval), start.Now.Add(timeout).Sub(clock.Now)
		if timeout > 0 {
			if pause = min(pause, left); left <= 0 {
				return inspection, errors.Join(errTimeout, errorf("timed out (%.0fs) waiting for app %q match desired state", timeout.Seconds(), app))
			}
		}
		if err := s.sleep(clock, pause); err != nil {
			return nil, err
		}
		if clock, err = s.clock(); err != nil {
			return nil, err
		}
	}
}

// refresh requests a refresh of the Application and waits until it is done.
func (s *session) refresh(app string, hard bool, timeout time.Duration) (*sim.Inspection, error) {
	if err := s.postAction(app, "refresh", map[string]bool{"hard": hard}); err != nil {
		return nil, err
	}
	return s.watch(app, timeout, func(app *api.Application, _ time.Time) (bool, error) { return !refreshPending(app), nil })
}

func refreshPending(app *api.Application) bool {
	_, requested := app.Annotations[api.AnnotationRefresh]
	return requested
}
