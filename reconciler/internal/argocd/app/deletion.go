package app

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// deletionStage is one step of deleting an Application. The stage runs while the Application has any of the
// stage's finalizers, which are removed when run reports that it is done.
type deletionStage struct {
	finalizers []string
	run        func(c *Controller, app *application, scope compare.Scope) (done bool, err error)
}

func deletionStages() []deletionStage {
	return []deletionStage{
		{[]string{api.FinalizerPreDelete}, runHooks(api.HookPreDelete)},
		{[]string{api.FinalizerResources, api.FinalizerResourcesForeground, api.FinalizerResourcesBackground}, (*Controller).deleteNextWave},
		{[]string{api.FinalizerPostDelete}, runHooks(api.HookPostDelete)},
		{[]string{api.FinalizerPreDeleteCleanup}, cleanUpHooks(api.HookPreDelete)},
		{[]string{api.FinalizerPostDeleteCleanup}, cleanUpHooks(api.HookPostDelete)},
	}
}

func (s deletionStage) hasFinalizer(finalizer string) bool {
	return slices.Contains(s.finalizers, finalizer)
}

func (s deletionStage) removeFinalizers(app *application) {
	app.Finalizers = slices.DeleteFunc(slices.Clone(app.Finalizers), s.hasFinalizer)
}

// finalize advances the deletion of an Application by one stage at most.
func (c *Controller) finalize(app *application) {
	err := c.advanceDeletion(app)
	if c.isStale(app) {
		return
	}
	if err != nil {
		setCondition(&app.Status, api.DeletionError, err.Error(), c.timestamp())
		c.recordEvent(app, corev1.EventTypeWarning, "StatusRefreshed", "Unable to delete application resources: "+err.Error())
	}
	c.save(app)
}

func (c *Controller) markDeletionCached(app apiserver.Ref) {
	if c.home.Get(app) != nil {
		c.updateInternalState(app, func(s *internalState) { s.DeletionCached = true })
	}
}

func (c *Controller) advanceDeletion(app *application) error {
	validation := project.Validate(c.home.Reader, c.Settings(), &app.Application)
	if validation.Project == nil {
		return c.projectError(app, validation)
	}
	for _, stage := range deletionStages() {
		if validation.Cluster.Server == "" {
			stage.removeFinalizers(app) // nothing can be deleted in an unknown cluster
		}
		if !slices.ContainsFunc(app.Finalizers, stage.hasFinalizer) {
			continue
		}
		scope := c.scope(app, validation)
		if scope.Unreachable != nil {
			return scope.Unreachable
		}
		done, err := stage.run(c, app, scope)
		if done {
			stage.removeFinalizers(app)
		}
		return err
	}
	return nil
}

// deleteNextWave deletes the Application's objects in the highest remaining sync wave, and reports whether
// there was nothing left to delete.
func (c *Controller) deleteNextWave(app *application, scope compare.Scope) (bool, error) {
	toDelete, blocked := nextToDelete(scope, scope.Tracked(), c.internalStateOf(app.ref).DeletionCached)
	if blocked != "" {
		c.logf(app, info, "%s", blocked)
		return false, nil
	}
	policy := metav1.DeletePropagationForeground
	if slices.Contains(app.Finalizers, api.FinalizerResourcesBackground) {
		policy = metav1.DeletePropagationBackground
	}
	return len(toDelete) == 0, deleteAll(scope.Client, toDelete, metav1.DeleteOptions{PropagationPolicy: &policy})
}

// nextToDelete returns the objects to delete now, or the reason why deletion must wait. Both are empty when
// deletion is complete.
//
// Deletion waits for every tracked object that is terminating. An Application that manages itself is one of them
// once deletionCached is set, so it deletes its highest wave and then waits for itself for ever.
func nextToDelete(scope compare.Scope, tracked []apiserver.Object, deletionCached bool) (toDelete []apiserver.Object, blocked string) {
	app, highest := scope.App, 0
	for _, object := range tracked {
		ref, parsed := apiserver.RefTo(object), annotations.Parse(object)
		kept := parsed.HelmKeep || parsed.SyncOptions.Value("Delete", annotations.Options(app.Spec.SyncPolicy.Options())) == "false"
		switch {
		case object.GetUID() == app.UID && !deletionCached:
		case object.GetDeletionTimestamp() != nil:
			return nil, fmt.Sprintf("%d objects remaining for deletion", len(tracked))
		case kept || ref.GroupKind() == compare.CRDKind:
		case scope.NeedsConfirmation(parsed) && !deletionApproved(app, app.DeletionTimestamp.Time):
			return nil, fmt.Sprintf("Resource %s requires manual confirmation to delete", ref)
		case len(toDelete) == 0 || parsed.Wave > highest:
			toDelete, highest = []apiserver.Object{object}, parsed.Wave
		case parsed.Wave == highest:
			toDelete = append(toDelete, object)
		}
	}
	return toDelete, ""
}

func deleteAll(client apiserver.Client, objects []apiserver.Object, options metav1.DeleteOptions) error {
	var failures []error
	for _, object := range objects {
		if err := client.Delete(apiserver.RefTo(object), options); err != nil && !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// finalizeProject removes the finalizer of a deleted AppProject once no Application uses the project.
func (c *Controller) finalizeProject(name string) {
	stored := c.home.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, name))
	if stored == nil || stored.GetDeletionTimestamp() == nil || !slices.Contains(stored.GetFinalizers(), api.FinalizerResources) {
		return
	}
	for _, user := range c.home.Indexed(projectTerm + name) {
		if namespace := user.GetNamespace(); namespace == api.Namespace || c.Settings().ApplicationNamespaces.Match(namespace) {
			return
		}
	}
	released := stored.DeepCopyObject().(apiserver.Object)
	released.SetFinalizers(slices.DeleteFunc(released.GetFinalizers(), func(f string) bool { return f == api.FinalizerResources }))
	if _, err := c.home.Update(released); err != nil {
		c.log.Add(logLine{Time: c.host.Now(), Level: warning, Message: fmt.Sprintf("Failed to finalize deletion of project %s: %v", name, err)})
	}
}
