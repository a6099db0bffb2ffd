package app

import (
	"reflect"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// This file lets a check refresh many Applications with less work than the refresh annotation causes.

// RefreshWithoutAnnotation schedules what the annotation for a normal refresh would. It returns false, and does
// nothing, if the Application needs the annotation itself, which also bypasses the cache of server-side diffs.
func (c *Controller) RefreshWithoutAnnotation(ref apiserver.Ref) bool {
	app := c.read(ref)
	if app == nil || c.usesServerSideDiff(app) {
		return false
	}
	c.requestRefresh(ref, levelForceResolve)
	c.queuePrefetchOf(ref)
	c.host.Schedule(taskFor(refreshTask, ref), reactionDelay)
	return true
}

// HardRefreshMayDiffer reports whether a hard refresh could compare anything else than a poll does. It cannot if the
// sources still render to the same objects, without a random value or the time. It releases the world lock.
func (c *Controller) HardRefreshMayDiffer(ref apiserver.Ref) bool {
	app := c.read(ref)
	if app == nil || app.cache.render == nil || c.usesServerSideDiff(app) {
		return true
	}
	last := app.cache.render.Sources
	if slices.ContainsFunc(last, func(r source.Rendered) bool { return r.UsedSeed }) {
		return true
	}
	app.Spec = app.Spec.Normalized()
	now, _, err := c.Render(&app.Application, nil)
	return err != nil || !slices.EqualFunc(last, now, func(a, b source.Rendered) bool {
		return !b.UsedSeed && reflect.DeepEqual(a.Manifests, b.Manifests)
	})
}

func (c *Controller) usesServerSideDiff(app *application) bool {
	return compare.Scope{App: &app.Application, Settings: c.Settings()}.UsesServerSideDiff()
}
