package app

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
)

// withHookFinalizers returns the finalizers with those of the PreDelete and PostDelete stages added or
// removed, according to whether there are hooks of each type.
func withHookFinalizers(finalizers []string, hooks []*compare.Manifest) []string {
	finalizers = slices.Clone(finalizers)
	keep := func(hook api.HookType, names ...string) {
		needed := slices.ContainsFunc(hooks, func(m *compare.Manifest) bool { return m.Annotations.IsDeleteHook(hook) })
		for _, name := range names {
			switch i := slices.Index(finalizers, name); {
			case needed && i < 0:
				finalizers = append(finalizers, name)
			case !needed && i >= 0:
				finalizers = slices.Delete(finalizers, i, i+1)
			}
		}
	}
	keep(api.HookPreDelete, api.FinalizerPreDelete, api.FinalizerPreDeleteCleanup)
	keep(api.HookPostDelete, api.FinalizerPostDelete, api.FinalizerPostDeleteCleanup)
	return finalizers
}

// runHooks returns the deletion stage that creates all hooks of one type at once and waits for them to
// finish.
func runHooks(hook api.HookType) func(*Controller, *application, compare.Scope) (bool, error) {
	return func(c *Controller, app *application, scope compare.Scope) (done bool, err error) {
		target := specTarget(&app.Application)
		target.Local = nil
		loaded := c.loadManifests(app, scope, target, refreshTrigger{level: levelLatest})
		if err = loaded.err; err == nil && !c.isStale(app) {
			done, err = awaitHooks(scope, hook, loaded.manifests)
		}
		if err != nil && hook == api.HookPreDelete {
			err = fmt.Errorf("error executing pre-delete hooks: %w", err)
		}
		return done, err
	}
}

// awaitHooks creates the hooks of one type that do not exist yet, and reports whether all have finished.
func awaitHooks(scope compare.Scope, hook api.HookType, manifests []*compare.Manifest) (bool, error) {
	live, created := liveHooks(scope, hook), false
	for _, m := range manifests {
		exists := func(object apiserver.Object) bool {
			ref := apiserver.RefTo(object)
			if m.Ref.Name == "" && object.GetGenerateName() == m.Object.GetGenerateName() {
				ref.Name = ""
			}
			return ref == m.Ref
		}
		// Skip a hook that the project forbids. The controller could not see it after creating it, and would create
		// it again forever.
		if !m.Annotations.IsDeleteHook(hook) || !scope.Visible(m.Ref) || slices.ContainsFunc(live, exists) {
			continue
		}
		_, err := scope.Client.Create(m.Object.DeepCopy())
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return false, err
		}
		created = created || err == nil
	}
	if created {
		return false, nil
	}

	var failed []apiserver.Object
	var names []string
	done := true
	for _, object := range live {
		hookHealth, err := scope.Health(object)
		if err != nil {
			return false, err
		}
		done = done && hookHealth.Status != api.Progressing
		if hookHealth.Status == api.Degraded {
			failed, names = append(failed, object), append(names, object.GetNamespace()+"/"+object.GetName())
		}
	}
	if len(failed) == 0 {
		return done, nil
	}
	// A failed hook is deleted so that the next pass tries it again.
	if err := deleteAll(scope.Client, failed, metav1.DeleteOptions{}); err != nil {
		return false, err
	}
	return false, fmt.Errorf("%s hook(s) failed: %s", hook, strings.Join(names, ", "))
}

// cleanUpHooks returns the deletion stage that deletes the hooks whose delete policy matches the worst health
// among the hooks of that type.
func cleanUpHooks(hook api.HookType) func(*Controller, *application, compare.Scope) (bool, error) {
	return func(_ *Controller, _ *application, scope compare.Scope) (bool, error) {
		live, combined := liveHooks(scope, hook), api.Healthy
		for _, object := range live {
			hookHealth, err := scope.Health(object)
			if err != nil {
				return false, err
			}
			combined = health.Worst(combined, hookHealth.Status)
		}
		toDelete := slices.DeleteFunc(live, func(object apiserver.Object) bool {
			parsed := annotations.Parse(object)
			matches := combined == api.Healthy && parsed.HasDeletePolicy(api.HookSucceeded) || combined == api.Degraded && parsed.HasDeletePolicy(api.HookFailed)
			return !matches
		})
		return len(toDelete) == 0, deleteAll(scope.Client, toDelete, metav1.DeleteOptions{})
	}
}

func liveHooks(scope compare.Scope, hook api.HookType) []apiserver.Object {
	return slices.DeleteFunc(scope.Tracked(), func(object apiserver.Object) bool { return !annotations.Parse(object).IsDeleteHook(hook) })
}
