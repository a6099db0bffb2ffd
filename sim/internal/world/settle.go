package world

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

const (
	// Horizon is how long Settle waits unless it is told otherwise.
	Horizon = time.Hour

	// shortestQuiet outlasts the longest crash back-off, however often Argo CD polls.
	shortestQuiet = 6 * time.Minute

	reasonsShown = 10
)

// UnsettledError says what was still moving when Settle gave up.
type UnsettledError struct {
	After  time.Duration
	Moving []string
}

func (e *UnsettledError) Error() string { return "not settled " + e.Details() }

// Details is the part of the message that says when and what.
func (e *UnsettledError) Details() string {
	return fmt.Sprintf("after %s:\n  %s", e.After, strings.Join(e.Moving, "\n  "))
}

// Quiet is how long nothing must have moved for a world to count as settled. It needs the turn.
func (w *World) Quiet() time.Duration { return max(w.Reconciler.PollCycle(), shortestQuiet) }

// Settle lets time pass until nothing is pending and a whole poll cycle has
// changed only timestamps, or gives up after horizon. It takes the turn itself.
func (w *World) Settle(ctx context.Context, horizon time.Duration) error {
	began := w.Now()
	for quietSince := began; ; {
		var quiet time.Duration
		if err := w.Loop.Do(func() { quiet = w.Quiet() }); err != nil {
			return err
		}
		// The horizon bounds the movement; the quiet that proves its end may run past it.
		if err := w.Loop.AdvanceTo(ctx, quietSince.Add(quiet)); err != nil {
			return err
		}
		var moving []string
		if err := w.Loop.Do(func() { moving, quietSince = w.movingSince(quietSince) }); err != nil {
			return err
		}
		if len(moving) == 0 {
			return nil
		}
		if quietSince.Sub(began) >= horizon {
			return &UnsettledError{After: w.Now().Sub(began).Round(time.Second), Moving: moving[:min(len(moving), reasonsShown)]}
		}
	}
}

// Step lets time pass until the journal grows, or to the horizon. It takes the turn itself.
func (w *World) Step(ctx context.Context) error {
	last := func() uint64 { return journal.At(w.Store.Published()).Head().Sequence }
	end := w.Now().Add(Horizon)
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

// movingSince lists the reasons why the world has not been at rest since a
// time, and returns the time from which it might be.
func (w *World) movingSince(since time.Time) (moving []string, quietSince time.Time) {
	moving = w.busyApplications()
	for _, timer := range w.Loop.Pending(reasonsShown) {
		moving = append(moving, fmt.Sprintf("%s returns to %s in %s", timer.Controller, strings.Trim(timer.Key, "/"), timer.Due.Sub(w.Loop.Now())))
	}
	quietSince = w.Journal.Head().Moved
	if len(moving) > 0 {
		quietSince = w.Loop.Now()
	}
	seen := map[apiserver.Ref]bool{}
	for entry := range w.Journal.Backward() {
		if !entry.Time.After(since) || len(moving) >= reasonsShown {
			break
		}
		if entry.Verb != journal.Reported && !seen[entry.Ref] {
			seen[entry.Ref] = true
			moving = append(moving, entry.String())
		}
	}
	return moving, quietSince
}

// busyApplications finds the operations and rollouts that wait with no timer set.
func (w *World) busyApplications() []string {
	var busy []string
	for _, object := range w.Home.API.List(schema.GroupKind{Group: "argoproj.io", Kind: "Application"}, "") {
		app := object.(*unstructured.Unstructured).Object
		phase, _, _ := unstructured.NestedString(app, "status", "operationState", "phase")
		message, _, _ := unstructured.NestedString(app, "status", "operationState", "message")
		health, _, _ := unstructured.NestedString(app, "status", "health", "status")
		switch ref := apiserver.RefTo(object); {
		case phase == "Running" || phase == "Terminating":
			busy = append(busy, fmt.Sprintf("%s is syncing: %s", ref, message))
		case object.GetDeletionTimestamp() != nil:
			busy = append(busy, fmt.Sprintf("%s is being deleted", ref))
		case health == "Progressing":
			busy = append(busy, fmt.Sprintf("%s is Progressing", ref))
		}
	}
	return busy
}
