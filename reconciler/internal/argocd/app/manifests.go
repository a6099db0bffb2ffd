package app

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
	rendering "github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// renderTarget says which manifests to load.
type renderTarget struct {
	Sources []api.ApplicationSource
	// Revisions has one entry per source, or none. A non-empty entry overrides that source's targetRevision.
	Revisions []string
	// MultiSource is set if the Application uses spec.sources, even with a single source.
	MultiSource bool
	// Local has the manifests of a local sync (argocd app sync --local), which replace the sources.
	Local []string
}

// specTarget returns the target that an Application's spec asks for.
func specTarget(app *api.Application) renderTarget {
	t := renderTarget{Sources: app.Spec.AllSources(), MultiSource: app.Spec.HasMultipleSources()}
	if last := app.Status.OperationState; last != nil && last.Operation.Sync != nil {
		t.Local = last.Operation.Sync.Manifests
	}
	return t
}

// attemptedTarget returns the target that a sync attempt is pinned to.
func attemptedTarget(result *api.SyncOperationResult) renderTarget {
	if len(result.Sources) > 0 {
		return renderTarget{Sources: result.Sources, Revisions: result.Revisions, MultiSource: true}
	}
	return renderTarget{Sources: []api.ApplicationSource{result.Source}, Revisions: []string{result.Revision}}
}

func comparedRevisions(app *api.Application) []string {
	if app.Spec.HasMultipleSources() {
		return app.Status.Sync.Revisions
	}
	return []string{app.Status.Sync.Revision}
}

// pinnedSources returns the sources with Revisions applied to their targetRevision.
func (t renderTarget) pinnedSources() []api.ApplicationSource {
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
type loadResult struct {
	manifests []*compare.Manifest
	render    *repocache.Render // nil for local manifests and after an error
	resolved  []string          // the resolved revisions that the render was requested at
	err       error
}

// revisions returns the values for a status's revision and revisions fields. If nothing was rendered, a
// single source reports its unresolved target revision.
func (r loadResult) revisions(t renderTarget) (revision string, revisions []string) {
	switch {
	case r.render == nil && t.MultiSource:
		return "", nil
	case r.render == nil:
		return t.pinnedSources()[0].TargetRevision, nil
	case t.MultiSource:
		return "", r.render.Revisions()
	}
	return r.render.Sources[0].Revision, nil
}

// loadForComparison is [Controller.loadManifests], except that it loads nothing while the settings are unreadable.
func (c *Controller) loadForComparison(app *application, scope compare.Scope, t renderTarget, trigger refreshTrigger) loadResult {
	if len(scope.Settings.Unreadable) > 0 {
		return loadResult{}
	}
	return c.loadManifests(app, scope, t, trigger)
}

// loadManifests resolves and renders a target. It may release the world lock, so check [Controller.isStale]
// afterwards.
func (c *Controller) loadManifests(app *application, scope compare.Scope, t renderTarget, trigger refreshTrigger) loadResult {
	if message := scope.Settings.Build.KustomizeError; message != "" && len(t.Local) == 0 {
		return loadResult{err: errors.New("failed to get Kustomize settings: " + message)}
	}
	if scope.Unreachable != nil {
		return loadResult{err: fmt.Errorf("failed to get cluster version for cluster %q: %w", scope.Cluster.Server, scope.Unreachable)}
	}
	if err := c.checkNestingDepth(apiserver.RefIn(api.ApplicationKind, app.Namespace, app.Name)); err != nil {
		return loadResult{err: err}
	}
	if len(t.Local) > 0 {
		return prepareLocalManifests(scope, t.Local)
	}
	request, refsAge := c.renderRequest(scope, t), scope.Settings.Timers.RefCache
	if trigger.level == levelForceResolve {
		refsAge = 0
	}
	if trigger.hard {
		request.MaxAge = 0
	}
	for i, src := range t.pinnedSources() {
		revision, err := c.repos.Resolve(src, request.Credentials.ForProject(request.Project), refsAge)
		if err != nil {
			return loadResult{err: source.NewError(i, len(t.Sources), err)}
		}
		request.Revisions = append(request.Revisions, revision)
	}
	if app.Annotations[api.AnnotationManifestGeneratePaths] != "" {
		request.GeneratePaths, request.LastRevisions = app.GeneratePaths, comparedRevisions(&app.Application)
	}
	render, err := c.repos.Render(app.QualifiedName(), request)
	if err != nil {
		return loadResult{err: err}
	}
	loaded := app.cache.prepareManifests(scope, render)
	loaded.resolved = request.Revisions
	return loaded
}

func (c *Controller) renderRequest(scope compare.Scope, t renderTarget) repocache.Request {
	app, build := scope.App, scope.Settings.Build
	request := source.Request{
		App: app.Name, Project: scope.Project.Name, Namespace: app.Spec.Destination.Namespace, Sources: t.Sources,
		KubeVersion: scope.Kinds.KubeVersion, APIVersions: scope.Kinds.APIVersions,
		Credentials: c.Credentials(), MultiSource: t.MultiSource,
		Settings: source.Settings{
			KustomizeBuildOptions: build.KustomizeOptions, KustomizeVersions: build.KustomizeVersions, ValuesFileSchemes: build.HelmValuesFileSchemes,
			DisableHelm: !build.HelmEnabled, DisableKustomize: !build.KustomizeEnabled, DisableJsonnet: !build.JsonnetEnabled,
		},
	}
	if app.Namespace != api.Namespace {
		request.AppNamespace = app.Namespace
	}
	return repocache.Request{Request: request, APIVersionsDigest: scope.Kinds.Hash, MaxAge: scope.Settings.Timers.ManifestCache}
}

// prepareKey holds everything besides the render that prepared manifests depend on.
type prepareKey struct {
	tracker   tracking.Tracker
	kinds     *compare.ServedKinds
	namespace string
}

// prepareManifests calls [compare.Scope.Prepare] for each rendered object. As a shortcut, while the key is the same
// it keeps the last manifest of each object that has not changed, and with it the object's cached diff.
func (cache *appCache) prepareManifests(scope compare.Scope, render *repocache.Render) loadResult {
	key := prepareKey{scope.Tracker(), scope.Kinds, scope.App.Spec.Destination.Namespace}
	if shortcuts.Enabled() && cache.render == render && cache.preparedFor == key {
		return loadResult{manifests: cache.manifests, render: render}
	}
	var earlier []rendering.Manifest
	if shortcuts.Enabled() && cache.render != nil && cache.preparedFor == key {
		for _, rendered := range cache.render.Sources {
			earlier = append(earlier, rendered.Manifests...)
		}
	}
	var manifests []*compare.Manifest
	for i, rendered := range render.Sources {
		for _, object := range rendered.Manifests {
			if n := len(manifests); n < len(earlier) && reflect.DeepEqual(earlier[n], object) {
				manifests = append(manifests, cache.manifests[n])
				continue
			}
			manifest, err := scope.Prepare(object.Object)
			if err != nil {
				sourceErr := source.NewError(i, len(render.Sources), err)
				sourceErr.File, sourceErr.Line = object.File, object.Line
				return loadResult{err: sourceErr}
			}
			manifest.File, manifest.Line = object.File, object.Line
			manifests = append(manifests, manifest)
		}
	}
	cache.render, cache.preparedFor, cache.manifests = render, key, manifests
	return loadResult{manifests: manifests, render: render}
}

func prepareLocalManifests(scope compare.Scope, texts []string) loadResult {
	var result loadResult
	for i, text := range texts {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON([]byte(text)); err != nil {
			return loadResult{err: fmt.Errorf("local manifest %d of %d: %w", i+1, len(texts), err)}
		}
		manifest, err := scope.Prepare(object.Object)
		if err != nil {
			return loadResult{err: err}
		}
		result.manifests = append(result.manifests, manifest)
	}
	return result
}
