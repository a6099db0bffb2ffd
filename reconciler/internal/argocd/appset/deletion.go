package appset

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/rollout"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
)

// deleteUndesired deletes the Applications that are no longer generated, if the policy allows it.
func (p *reconcilePass) deleteUndesired(live, desired []*api.Application) error {
	if !p.policy().Deletes() {
		return nil
	}
	desiredByName, registry := byName(desired), clusters.Read(p.client.Reader, p.installation.Settings())
	var first error
	for _, app := range live {
		if desiredByName[app.Name] == nil {
			first = cmp.Or(first, p.deleteApplication(app, registry))
		}
	}
	return first
}

// deleteApplication deletes an Application. If its destination cluster no longer exists, the resources
// finalizer is removed first, because the resources could never be deleted.
func (p *reconcilePass) deleteApplication(app *api.Application, registry clusters.Registry) error {
	if _, clusterErr := registry.Find(app.Spec.Destination); clusterErr != nil && slices.Contains(app.Finalizers, api.FinalizerResources) {
		if err := p.patchMetadata(refTo(app), "finalizers", withoutResourcesFinalizer(app.Finalizers)); err != nil {
			return err
		}
		p.recordEvent("Updated", "Updated Application %q finalizer before deletion, because application has an invalid destination", app.Name)
	}
	if app.DeletionTimestamp != nil {
		return nil
	}
	err := p.client.Delete(refTo(app), metav1.DeleteOptions{})
	if err == nil {
		p.recordEvent("Deleted", "Deleted Application %q", app.Name)
	}
	return err
}

// finalize handles a set that is being deleted. It runs only if the set has a finalizer. Without one, the set
// is removed at once and the garbage collector deletes its Applications, regardless of the policy.
func (p *reconcilePass) finalize() error {
	live := p.ownedApplications()
	if !p.policy().Deletes() {
		for _, app := range live {
			if err := p.patchMetadata(refTo(app), "ownerReferences", nil); err != nil {
				return err
			}
		}
	} else if rollout.DeletesInReverse(&p.set.Spec) {
		// The removal of each Application triggers the next reconciliation.
		steps, _ := rollout.StepsOf(&p.set.Spec)
		if next := steps.NextToDelete(live); next != nil {
			return p.client.Delete(refTo(next), metav1.DeleteOptions{})
		}
	}
	if !slices.Contains(p.set.Finalizers, api.FinalizerResources) {
		return nil
	}
	return p.patchMetadata(p.ref, "finalizers", withoutResourcesFinalizer(p.set.Finalizers))
}

// updateSetMetadata removes the set's refresh annotation, and adds the finalizer that deletionOrder: Reverse
// needs.
func (p *reconcilePass) updateSetMetadata() error {
	if _, requested := p.set.Annotations[api.AnnotationApplicationSetRefresh]; requested {
		if err := p.patchMetadata(p.ref, "annotations", map[string]any{api.AnnotationApplicationSetRefresh: nil}); err != nil {
			return err
		}
	}
	if p.flags.ProgressiveSyncs && rollout.DeletesInReverse(&p.set.Spec) && !slices.Contains(p.set.Finalizers, api.FinalizerResources) {
		return p.patchMetadata(p.ref, "finalizers", append(p.set.Finalizers, api.FinalizerResources))
	}
	return nil
}

func withoutResourcesFinalizer(finalizers []string) []string {
	return slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return name == api.FinalizerResources })
}

func (p *reconcilePass) patchMetadata(ref apiserver.Ref, field string, value any) error {
	data, err := json.Marshal(map[string]map[string]any{"metadata": {field: value}})
	if err == nil {
		_, err = p.client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
	}
	return err
}
