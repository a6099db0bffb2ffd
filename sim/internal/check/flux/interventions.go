package flux

import (
	"context"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// This file has what a person does for Flux during a rehearsal. Most of it Flux would do by itself, but only after
// an interval that is often an hour.

const (
	// retryDelay is how long the apps must have been quiet before the failed ones are retried. It is longer than
	// Flux's wait for a dependency.
	retryDelay  = 40 * time.Second
	mostRetries = 5
)

// RequestSyncs reconciles the apps whose variables or values have changed, and those that failed before the others
// had finished.
func (e *Engine) RequestSyncs() error {
	t := &e.progress
	if t.newSpecs {
		t.newSpecs = false
		e.considerURLs()
	}
	now, written := e.world.Loop.Now(), t.written
	isQuiet := now.Sub(t.lastChange) >= retryDelay
	if len(written) == 0 && !isQuiet {
		return nil
	}
	t.written = map[apiserver.Ref]bool{}
	for _, ref := range e.liveApps() {
		app, p := e.spec(ref), t.of(ref)
		switch {
		case slices.ContainsFunc(app.holders(), func(r reference) bool { return written[app.holder(r)] }) && p.retries < 2*mostRetries:
		case isQuiet && p.hasFailed() && !p.stalled && p.reason != meta.HealthCheckFailedReason && p.retries < mostRetries &&
			t.lastChange.After(p.triedAt) && !e.isRunning(ref) && !e.isUnavailable(ref):
		default:
			continue
		}
		p.retries, p.triedAt = p.retries+1, now
		e.reconcile(ref)
	}
	return nil
}

// Interventions lists what is tried once the apps have settled.
func (e *Engine) Interventions() []func(context.Context) (bool, error) {
	return []func(context.Context) (bool, error){e.resetStalled, e.passFailures, e.reconcileAgain}
}

// resetStalled gives each stalled release its retries back, which shows whether the cause of the stall has gone.
func (e *Engine) resetStalled(context.Context) (moved bool, err error) {
	err = e.world.Do(func() error {
		for _, ref := range e.list(releaseKind) {
			if p := e.progress.of(ref); p.stalled && !p.reset && !e.spec(ref).Suspend {
				p.reset, p.failures, moved = true, 0, true
				e.resetRetries(ref)
			}
		}
		e.noteChange(moved)
		return nil
	})
	return moved, err
}

// passFailures lets the apps go ahead whose dependencies have failed. Otherwise one problem would hide all that comes after it.
func (e *Engine) passFailures(context.Context) (moved bool, err error) {
	err = e.world.Do(func() error {
		e.waits.passFailures = true
		moved = slices.ContainsFunc(e.liveApps(), func(ref apiserver.Ref) bool { return e.progress.of(ref).awaitsDependency() })
		e.noteChange(moved)
		return nil
	})
	return moved, err
}

func (e *Engine) noteChange(moved bool) {
	if moved {
		e.progress.lastChange = e.world.Loop.Now()
	}
}

// reconcileAgain starts the next pass of each Kustomization, and of each ready release that corrects drift. That applies
// the revision where nothing woke the app, ends a failure whose cause has gone, and shows what the app would undo at
// every interval.
func (e *Engine) reconcileAgain(ctx context.Context) (moved bool, err error) {
	var before time.Time
	var apps []apiserver.Ref
	err = e.world.Do(func() error {
		before, apps, e.progress.reapplied = e.progress.lastChange, e.list(kustomizationKind), map[state.Key]bool{}
		for _, ref := range e.list(releaseKind) {
			if e.spec(ref).correctsDrift() && e.progress.of(ref).isReady() {
				apps = append(apps, ref)
			}
		}
		for _, ref := range apps {
			p := e.progress.of(ref)
			if p.wasReady = p.isReady(); p.reason == meta.HealthCheckFailedReason {
				p.failures = max(p.failures, enoughFailures) // it passes at once, or else is not waited for again
			}
			e.reconcile(ref)
		}
		return nil
	})
	if err != nil || len(apps) == 0 {
		return false, err
	}
	if err := e.world.Advance(ctx, 5*time.Second); err != nil {
		return false, err
	}
	err = e.world.Do(func() error {
		moved = e.progress.lastChange.After(before) || len(e.progress.reapplied) > 0
		e.noteChange(moved)
		return nil
	})
	return moved, err
}

// isGrown reports whether the stage stands for a cluster that has grown over time, and has had its races mended.
func (e *Engine) isGrown() bool {
	return e.revision.Stage == assume.Base || e.revision.Stage == assume.FirstSync && !e.emptyCluster
}
