package check

import (
	"cmp"
	"context"
	"slices"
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
	if r.stage, err = stage.New(w, cmp.Or(p.options.Horizon, world.DefaultHorizon)); err != nil {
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
	// fostered names the apps that were applied by hand in their parent's stead.
	fostered []string
}

func (r *rehearsal) play(ctx context.Context, a *act, dropped []survey.Object, doing string) ([]report.App, error) {
	first := a == r.base || r.base == nil
	r.stage.Established = first && !r.options.EmptyCluster
	if err := r.stage.Begin(a.survey.Applied, dropped); err != nil {
		return nil, err
	}
	apps, err := r.outcome(ctx, a, doing)
	if err == nil && first {
		err = r.foster(ctx, a, apps, doing)
	}
	if err != nil {
		return nil, err
	}
	return apps, r.warnOfLoad(a, apps)
}

// outcome lets an act settle, and judges it.
func (r *rehearsal) outcome(ctx context.Context, a *act, doing string) (apps []report.App, err error) {
	err = r.stage.Play(ctx, func(lasted time.Duration) {
		r.options.Progress(doing + ": " + lasted.Round(time.Second).String() + " simulated")
	})
	if err != nil {
		return nil, err
	}
	j := judge.Judge{
		Stage: r.stage, Survey: a.survey, Origins: r.origins, Files: a.files, StandIns: a.setup.StandIns,
		KnownNodes: r.options.EmptyCluster || len(r.config.Assume.Nodes) > 0,
	}
	err = r.stage.World.Loop.Do(func() { apps = j.Apps() })
	return apps, err
}

// foster rehearses the apps that a parent in trouble never creates, and revises their
// entries. Otherwise one fault near the root would hide all that is below it. The other
// apps keep the verdicts that they had earned without this help.
func (r *rehearsal) foster(ctx context.Context, a *act, apps []report.App, doing string) error {
	var later []report.App
	for untried := slices.Clone(a.survey.Apps); ; {
		fostered, err := r.stage.Foster(untried)
		if err != nil {
			return err
		}
		if len(fostered) == 0 {
			break
		}
		for _, app := range fostered {
			r.fostered = append(r.fostered, judge.Name(a.survey, app.Ref))
		}
		untried = slices.DeleteFunc(untried, func(app *survey.App) bool { return slices.Contains(fostered, app) })
		if later, err = r.outcome(ctx, a, doing); err != nil {
			return err
		}
	}
	for i, app := range apps {
		if revised := find(later, app.Kind, app.Name); revised != nil {
			apps[i] = revise(app, *revised, a == r.base)
		}
	}
	return nil
}

// revise joins what became of an app before and after the fostering.
func revise(earlier, later report.App, isBase bool) report.App {
	notCreated := func(f report.Finding) bool { return f.Rule == judge.NotCreated }
	absence := slices.IndexFunc(earlier.Findings, notCreated)
	fostered := absence >= 0 && !slices.ContainsFunc(later.Findings, notCreated)
	switch {
	case fostered && isBase: // a cluster that has grown has it from before its parent broke
		return later
	case fostered:
		later.Findings = append(later.Findings, despite(earlier.Findings[absence], later.Verdict))
		later.Decide()
		return later
	case isBase: // what the fostered apps do to the others is not the change's doing
		earlier.Findings = slices.Concat(earlier.Findings, later.Findings)
	}
	return earlier
}

// despite words the absence of an app that has since been fostered. It is the verdict only if the app has none of its own.
func despite(absence report.Finding, own report.Verdict) report.Finding {
	if own == report.Converges {
		absence.Cause += "; applied by hand, it converges"
	} else {
		absence.Verdict, absence.Cause, absence.Remedy = "", absence.Cause+"; it was applied by hand to be rehearsed", ""
	}
	return absence
}
