package run

import (
	"errors"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// engines has the engines of one world. An app of one engine may deploy the apps of another.
type engines []Engine

// of returns the engine that looks after an app, or nil if the object is no app.
func (all engines) of(ref apiserver.Ref) Engine {
	if i := slices.IndexFunc(all, func(e Engine) bool { return e.IsApp(ref) }); i >= 0 {
		return all[i]
	}
	return nil
}

// each calls every engine, and joins the errors.
func (all engines) each(call func(Engine) error) error {
	var errs []error
	for _, e := range all {
		errs = append(errs, call(e))
	}
	return errors.Join(errs...)
}

// gather joins a list from every engine.
func gather[T any](all engines, list func(Engine) []T) (joined []T) {
	for _, e := range all {
		joined = append(joined, list(e)...)
	}
	return joined
}

func (all engines) declared(parent *state.App, object state.Object) *state.App {
	if e := all.of(object.Ref); e != nil {
		return e.Declared(parent, object)
	}
	return nil
}

func (all engines) needs(app *state.App) []assume.Need {
	return gather(all, func(e Engine) []assume.Need { return e.Needs(app) })
}

func (all engines) configure(app *state.App) {
	for _, e := range all {
		e.Configure(app)
	}
}

func (all engines) isEssential(ref apiserver.Ref) bool {
	return slices.ContainsFunc(all, func(e Engine) bool { return e.IsEssential(ref) })
}

func (all engines) areSettled(now time.Time) bool {
	return !slices.ContainsFunc(all, func(e Engine) bool {
		settledAt, busy := e.Activity()
		return busy || now.Before(settledAt)
	})
}

// diagnose has each app of the evidence diagnosed by its engine. It takes the world lock itself.
func (all engines) diagnose(evidence *diagnose.Evidence) error {
	diagnosers, begun := map[Engine]Diagnoser{}, map[*state.App]bool{}
	evidence.Verdict = func(app *state.App) report.Verdict {
		if e := all.of(app.Ref); e != nil && !begun[app] {
			begun[app] = true // first, since an app may manage itself
			diagnosers[e].Diagnose(app)
		}
		return rules.VerdictOf(app.Problems)
	}
	err := evidence.World.Do(func() error {
		for _, e := range all {
			diagnosers[e] = e.Diagnoser(evidence)
		}
		for _, app := range evidence.Snapshot.Apps {
			evidence.Verdict(app)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return all.each(func(e Engine) error { return diagnosers[e].Finish() })
}
