package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// maxGuardDepth is how many tests of .Capabilities, one inside the other, are followed.
const maxGuardDepth = 3

// findGuarded renders each app again whose charts asked for an API that the cluster is only guessed to lack. The
// second render shows what the guess has left out. The caller must hold the world lock.
func (r *Runner) findGuarded(s *state.Snapshot) {
	for _, app := range s.Apps {
		cluster, exists := s.Clusters[app.Server]
		if !exists || app.RenderWithAPIs == nil || app.Deleting {
			continue
		}
		var apis []string
		with := app
		for range maxGuardDepth {
			more := slices.DeleteFunc(slices.Clone(with.AbsentAPIs), func(api string) bool {
				return slices.Contains(apis, api) || !r.assumer.MayServe(app.Server, cluster, api)
			})
			if len(more) == 0 {
				break
			}
			apis = append(apis, more...)
			with = app.RenderWithAPIs(apis)
		}
		switch {
		case len(apis) == 0:
		case app.Error == nil:
			app.Guarded = guardedBy(apis, app, with)
		case with.Error == nil:
			excuseRenderError(app, apis)
		}
	}
}

// guardedBy compares an app with what it would be if the cluster served some APIs. It returns nil if they are the same.
func guardedBy(apis []string, app, with *state.App) *state.Guarded {
	guarded := &state.Guarded{APIs: apis, Error: with.Error}
	for _, o := range with.Objects {
		if !slices.ContainsFunc(app.Objects, func(actual state.Object) bool { return actual.Ref == o.Ref && actual.Same(o) }) {
			guarded.Objects = append(guarded.Objects, o)
		}
	}
	if guarded.Error == nil && len(guarded.Objects) == 0 {
		return nil
	}
	return guarded
}

// excuseRenderError is for a chart that refuses to render only because the cluster seems to lack some APIs.
func excuseRenderError(app *state.App, apis []string) {
	for i, p := range app.Problems {
		if p.Rule == state.Render {
			app.Problems[i].Verdict, app.Problems[i].Remedy = report.Unknown, state.GuardedRemedy
			app.Problems[i].Cause = fmt.Sprintf("it renders only if the cluster serves %s, which is not known: %s", state.List(apis), p.Cause)
		}
	}
}

// guardedAssumptions says which APIs the charts were told that the cluster lacks.
func guardedAssumptions(s *state.Snapshot) (lines []string) {
	apps := map[string][]string{}
	for _, app := range s.Apps {
		if app.Guarded != nil {
			apis := strings.Join(app.Guarded.APIs, " or ")
			apps[apis] = append(apps[apis], app.Name)
		}
	}
	for apis, names := range apps {
		lines = append(lines, fmt.Sprintf("the cluster does not serve %s, so what is behind a test of .Capabilities for that is skipped in: %s", apis, state.List(names)))
	}
	slices.Sort(lines)
	return lines
}
