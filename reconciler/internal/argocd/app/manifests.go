package app

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
)

// renderTarget says which manifests to load.
type target struct {
	Sources []api.ApplicationSource
	// Revisions has one entry per source, or none. A non-empty entry overrides that source's targetRevision.
	Revisions []string
	// MultiSource is set if the Application uses spec.sources, even with a single source.
	Several bool
	// Local has the manifests of a local sync (argocd app sync --local), which replace the sources.
	Local []string
}

// specTarget returns the target that an Application's spec asks for.
func specTarget(app *api.Application) target {
	t := target{Sources: app.Spec.AllSources(), Several: app.Spec.HasMultipleSources()}
	if last := app.Status.OperationState; last != nil && last.Operation.Sync != nil {
		t.Local = last.Operation.Sync.Manifests
	}
	return t
}

// attemptedTarget returns the target that a sync attempt is pinned to.
func attemptedSources(result *api.SyncOperationResult) target {
	if len(result.Sources) > 0 {
		return target{Sources: result.Sources, Revisions: result.Revisions, Several: true}
	}
	return target{Sources: []api.ApplicationSource{result.Source}, Revisions: []string{result.Revision}}
}

func comparedRevisions(app *api.Application) []string {
	if app.Spec.HasMultipleSources() {
		return app.Status.Sync.Revisions
	}
	return []string{app.Status.Sync.Revision}
}

// pinnedSources returns the sources with Revisions applied to their targetRevision.
func (t target) pinned() []api.ApplicationSource {
	sources := slices.Clone(t.Sources)
	if len(t.Revisions) == len(sources) {
		for i, revision := range t.Revisions {
			if revision != "" {
				sources[i].TargetRevision = revision
			}
		}
	}
	return sources
}

// loadResult is the result of loading a target's manifests.
type desired struct {
	manifests []*compare.Manifest
	render    *repocache.Render // nil for local manifests and after an error
	resolved  []string          // the resolved revisions that the render was requested at
	err       error
}

// revisions returns the values for a status's revision and revisions fields. If nothing was rendered, a
// single source reports its unresolved target revision.
func (d desired) revisions(t target) (revision string, revisions []string) {
	switch {
	case d.render == nil && t.Several:
		return "", nil
	case d.render == nil:
		return t.pinned()[0].TargetRevision, nil
	case t.Several:
		return "", d.render.Revisions()
	}
	return d.render.Sources[0].Revision, nil
}

// loadManifests resolves and renders a target. It may release the world lock, so check [Controller.isStale]
// afterwards.
func (c *Controller) fetch(app *application, scope compare.Scope, t target, why trigger) desired {
	if scope.Unreachable != nil {
		return desired{err: fmt.Errorf("failed to get cluster version for cluster %q: %w", scope.Cluster.Server, scope.Unreachable)}
	}
	if err := c.checkLineage(apiserver.RefIn(api.ApplicationKind, app.Namespace, app.Name)); err != nil {
		return desired{err: err}
	}
	if len(t.Local) > 0 {
		return placeLocal(scope, t.Local)
	}
	request, refsAge := c.renderRequest(scope, t), scope.Settings.Timers.RefCache
	if why.level == levelFresh {
		refsAge = 0
	}
	if why.hard {
		request.MaxAge = 0
	}
	for i, src := range t.pinned() {
		revision, err := c.repos.Resolve(src, request.Credentials.In(request.Project), refsAge)
		if err != nil {
			return desired{err: source.Blame(i, len(t.Sources), err)}
		}
		request.Revisions = append(request.Revisions, revision)
	}
	render, err := c.repos.Render(app.QualifiedName(), request)
	if err != nil {
		return desired{err: err}
	}
	got := app.memo.place(scope, render)
	got.resolved = request.Revisions
	return got
}

func (c *Controller) renderRequest(scope compare.Scope, t target) repocache.Request {
	app, build := scope.App, scope.Settings.Build
	request := source.Request{
		App: app.Name, Project: scope.Project.Name, Namespace: app.Spec.Destination.Namespace, Sources: t.Sources,
		KubeVersion: strings.TrimPrefix(apiserver.KubernetesVersion, "v"), APIVersions: scope.Kinds.APIVersions,
		Credentials: c.Credentials(),
		Settings: source.Settings{
			KustomizeBuildOptions: build.KustomizeOptions, ValuesFileSchemes: build.HelmValuesFileSchemes,
			DisableHelm: !build.HelmEnabled, DisableKustomize: !build.KustomizeEnabled, DisableJsonnet: !build.JsonnetEnabled,
		},
	}
	if app.Namespace != api.Namespace {
		request.AppNamespace = app.Namespace
	}
	return repocache.Request{Request: request, Cluster: scope.Kinds.Digest, MaxAge: scope.Settings.Timers.ManifestCache}
}

// prepareKey holds everything besides the render that prepared manifests depend on.
type placementKey struct {
	tracker tracking.Tracker
	kinds   *compare.Kinds
}

// prepareManifests calls [compare.Scope.Prepare] for each rendered object. As a shortcut, it reuses the last
// result while the render and the key are the same.
func (m *memo) place(scope compare.Scope, render *repocache.Render) desired {
	key := placementKey{scope.Tracker(), scope.Kinds}
	if shortcuts.Enabled() && m.render == render && m.placement == key {
		return desired{manifests: m.manifests, render: render}
	}
	var manifests []*compare.Manifest
	for i, rendered := range render.Sources {
		for _, object := range rendered.Manifests {
			manifest, err := scope.Place(object.Object)
			if err != nil {
				fault := source.Blame(i, len(render.Sources), err)
				fault.File, fault.Line = object.File, object.Line
				return desired{err: fault}
			}
			manifest.File, manifest.Line = object.File, object.Line
			manifests = append(manifests, manifest)
		}
	}
	m.render, m.placement, m.manifests = render, key, manifests
	return desired{manifests: manifests, render: render}
}

func placeLocal(scope compare.Scope, texts []string) desired {
	var d desired
	for i, text := range texts {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON([]byte(text)); err != nil {
			return desired{err: fmt.Errorf("local manifest %d of %d: %w", i+1, len(texts), err)}
		}
		manifest, err := scope.Place(object.Object)
		if err != nil {
			return desired{err: err}
		}
		d.manifests = append(d.manifests, manifest)
	}
	return d
}
