package world

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
)

const (
	// DefaultHorizon is how long Settle waits by default, unless the engines poll so seldom that it needs longer.
	DefaultHorizon = time.Hour

	// MinQuietPeriod is longer than the longest crash back-off, which matters when the engines poll often.
	MinQuietPeriod = 6 * time.Minute

	maxReasons = 10
)

// UnsettledError lists what was still changing when Settle gave up.
type UnsettledError struct {
	After   time.Duration
	Reasons []string
}

func (e *UnsettledError) Error() string { return "not settled " + e.Details() }

// Details returns the part of the message that gives the elapsed time and the reasons.
func (e *UnsettledError) Details() string {
	return fmt.Sprintf("after %s:\n  %s", e.After, strings.Join(e.Reasons, "\n  "))
}

// QuietPeriod returns how long nothing may change for the world to count as settled.
func (w *World) QuietPeriod() time.Duration {
	period := MinQuietPeriod
	for _, e := range w.engines {
		period = max(period, e.LongestPoll())
	}
	return period
}

// Settle lets virtual time pass until the world has settled: no app is busy, no timer but a routine one is
// pending, and only routine writes have been made for a whole quiet period. It gives up after horizon, and takes the
// world lock itself.
func (w *World) Settle(ctx context.Context, horizon time.Duration) error {
	return w.settle(ctx, func(time.Duration) time.Duration { return horizon })
}

// SettleByDefault is like Settle, with a horizon that leaves time for two polls, and is at least [DefaultHorizon].
func (w *World) SettleByDefault(ctx context.Context) error {
	return w.settle(ctx, func(quiet time.Duration) time.Duration { return max(DefaultHorizon, 2*quiet) })
}

func (w *World) settle(ctx context.Context, horizon func(quiet time.Duration) time.Duration) error {
	began := w.Now()
	for quietSince := began; ; {
		var quiet time.Duration
		if err := w.Loop.Do(func() { quiet = w.QuietPeriod() }); err != nil {
			return err
		}
		// The last change must come before the horizon, but the quiet period after it may end later.
		if err := w.Loop.AdvanceTo(ctx, quietSince.Add(quiet)); err != nil {
			return err
		}
		var reasons []string
		if err := w.Loop.Do(func() { reasons, quietSince = w.unsettledReasons(quietSince) }); err != nil {
			return err
		}
		if len(reasons) == 0 {
			return nil
		}
		if quietSince.Sub(began) >= horizon(quiet) {
			return &UnsettledError{After: w.Now().Sub(began).Round(time.Second), Reasons: reasons[:min(len(reasons), maxReasons)]}
		}
	}
}

// Step lets virtual time pass until the journal has a new entry, or for the default horizon. It takes the world
// lock itself.
func (w *World) Step(ctx context.Context) error {
	last := func() uint64 { return journal.At(w.Store.Published()).Head().Sequence }
	end := w.Now().Add(DefaultHorizon)
	for before := last(); last() == before && w.Now().Before(end); {
		due := end
		err := w.Loop.Do(func() {
			if next, ok := w.Loop.Next(); ok && next.Due.Before(end) {
				due = next.Due
			}
		})
		if err := errors.Join(err, w.Loop.AdvanceTo(ctx, due)); err != nil {
			return err
		}
	}
	return nil
}

// unsettledReasons lists the reasons why the world has not been quiet since the given time. It also returns the
// time from which the next quiet period counts.
func (w *World) unsettledReasons(since time.Time) (reasons []string, quietSince time.Time) {
	reasons = w.busyApps()
	for _, timer := range w.Loop.Pending(math.MaxInt) {
		if len(reasons) < maxReasons && !w.isRoutine(timer.Task) {
			reasons = append(reasons, fmt.Sprintf("%s in %s", w.describeTask(timer.Task), roundDelay(timer.Due.Sub(w.Loop.Now()))))
		}
	}
	quietSince = w.Journal.Head().LastChanged
	if len(reasons) > 0 {
		quietSince = w.Loop.Now()
	}
	seen := map[apiserver.Ref]bool{}
	for entry := range w.Journal.Backward() {
		if !entry.Time.After(since) || len(reasons) >= maxReasons {
			break
		}
		if entry.Unsettles() && !seen[entry.Ref] {
			seen[entry.Ref] = true
			reasons = append(reasons, entry.String())
		}
	}
	return reasons, quietSince
}

func (w *World) isRoutine(task loop.Task) bool {
	return slices.ContainsFunc(w.engines, func(e engine.Engine) bool { return e.Name() == task.Controller && e.IsRoutineTask(task.Key) })
}

// busyApps describes the busy apps. A sync or a rollout can be waiting without any timer being set.
func (w *World) busyApps() []string {
	var busy []string
	for e, object := range w.AppObjects(w.Home.API.Reader) {
		if status := e.Status(object); status.State == engine.Busy {
			busy = append(busy, fmt.Sprintf("%s %s", apiserver.RefTo(object), status.Message))
		}
	}
	return busy
}

// describeTask says what a scheduled task will do.
func (w *World) describeTask(task loop.Task) string {
	for _, e := range w.engines {
		if e.Name() == task.Controller {
			return e.DescribeTask(task.Key)
		}
	}
	if task.Controller == faultController {
		fault, _ := w.faults().Get("", task.Key)
		if fault.Until.IsZero() {
			return fmt.Sprintf("the %s fault begins", fault.Kind)
		}
		return fmt.Sprintf("the %s fault ends", fault.Kind)
	}
	// A Kubernetes controller is named CLUSTER/NAME, and its keys are GROUP/KIND/NAMESPACE/NAME.
	controller := strings.TrimPrefix(task.Controller, HomeName+"/")
	if key := strings.SplitN(task.Key, "/", 4); len(key) == 4 && key[3] != "" {
		return fmt.Sprintf("%s reconciles %s", controller, apiserver.Ref{Group: key[0], Kind: key[1], Namespace: key[2], Name: key[3]})
	}
	return controller + " runs"
}

// roundDelay rounds a delay to whole seconds, unless it is shorter than a second.
func roundDelay(delay time.Duration) time.Duration {
	if delay < time.Second {
		return delay
	}
	return delay.Round(time.Second)
}
