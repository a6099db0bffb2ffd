package check

import (
	"cmp"
	"context"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/check/effects"
	"github.com/gitopsim/gitopsim/sim/internal/check/judge"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/stage"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Rehearse plays the plan out with a seed; 0 means that of the options. If hook is
// set, it is called without the turn just before the change is committed or, if
// there is no base, the roots are applied. Several rehearsals may run at once.
func (p *Plan) Rehearse(ctx context.Context, seed uint64, hook func(*world.World) error) (*report.Report, error) {
	view := p.origins.View(cmp.Or(p.base, p.head).files)
	w, err := p.newWorld(cmp.Or(seed, p.options.Seed), view, true)
	if err != nil {
		return nil, err
	}
	r := &rehearsal{Plan: p}
	if r.stage, err = stage.New(w, cmp.Or(p.options.Horizon, world.Horizon)); err != nil {
		return nil, err
	}
	var dropped []survey.Object
	if p.base != nil {
		if err := r.stage.Give(ctx, p.base.setup); err != nil {
			return nil, err
		}
		if r.before, err = r.play(ctx, p.base, nil, "converging the base"); err != nil {
			return nil, err
		}
		dropped = p.base.survey.Dropped(p.head.survey)
	}
	if err := r.stage.Give(ctx, p.head.setup); err != nil {
		return nil, err
	}
	if hook != nil {
		if err := hook(w); err != nil {
			return nil, err
		}
	}
	view.MoveTo(p.head.files)
	if err := w.Loop.Do(func() { w.Watch(r.effects.Hear) }); err != nil {
		return nil, err
	}
	if r.after, err = r.play(ctx, p.head, dropped, "rehearsing"); err != nil {
		return nil, err
	}
	return r.report()
}

// rehearsal is one playing of a plan.
type rehearsal struct {
	*Plan
	stage   *stage.Stage
	effects effects.Recorder
	// before has the apps at the base, and after at the end.
	before, after []report.App
}

func (r *rehearsal) play(ctx context.Context, a *act, dropped []survey.Object, doing string) (apps []report.App, err error) {
	if err := r.stage.Begin(a.survey.Applied, dropped); err != nil {
		return nil, err
	}
	err = r.stage.Play(ctx, func(lasted time.Duration) {
		r.options.Progress(doing + ": " + lasted.Round(time.Second).String() + " simulated")
	})
	if err != nil {
		return nil, err
	}
	j := judge.Judge{
		Stage: r.stage, Survey: a.survey, Origins: r.origins, StandIns: a.setup.StandIns,
		KnownNodes: r.options.EmptyCluster || len(r.config.Assume.Nodes) > 0,
	}
	err = r.stage.World.Loop.Do(func() { apps = j.Apps() })
	return apps, err
}
