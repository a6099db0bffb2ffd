package run

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// checkInterval is how often the runner looks at the apps.
const checkInterval = 5 * time.Second

// settle lets time pass until the apps have been quiet for a poll cycle, or until the horizon. Unlike the
// world's own Settle it watches only the apps, because a fight, a crash loop or a CronJob never ends.
func (r *Runner) settle(ctx context.Context) error {
	horizon := r.World.Now().Add(r.options.Horizon)
	for done := false; !done; {
		if err := r.World.Advance(ctx, checkInterval); err != nil {
			return err
		}
		err := r.World.Do(func() error {
			// No sync may be left waiting for an assumption, however short the horizon.
			if done = !r.supplier.reviewDue && (!r.World.Loop.Now().Before(horizon) || r.isSettled(horizon)); done {
				return nil
			}
			return errors.Join(r.supplyWhatIsNeeded(horizon), r.engines.each(Engine.RequestSyncs), r.promoteRollouts())
		})
		if err != nil {
			return err
		}
		if r.World.Now().Sub(horizon) > r.options.Horizon {
			return errors.New("new apps keep appearing, so the rehearsal cannot end; check whether an app creates itself under ever new names")
		}
		r.options.Progress(r.revision.Stage, r.World.Now().Sub(r.began))
	}
	return nil
}

func (r *Runner) isSettled(horizon time.Time) bool {
	now := r.World.Loop.Now()
	if !r.engines.areSettled(now) {
		return false
	}
	// A distant timer of Kubernetes' own, such as a Job's time to live or a progress deadline, may yet change an app.
	for _, t := range r.World.Loop.Pending(math.MaxInt) {
		ofEngine := slices.ContainsFunc(r.World.Engines(), func(e engine.Engine) bool { return e.Name() == t.Controller })
		if !ofEngine && t.Due.Sub(now) > time.Minute && t.Due.Before(horizon) {
			r.awaitedTimer = t.Due
			break
		}
	}
	return now.After(r.awaitedTimer)
}
