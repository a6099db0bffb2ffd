package action

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

var propagations = map[string]metav1.DeletionPropagation{"orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground}

func (r *run) beginUninstall(last storage.Release) error {
	if last.Info.Status != common.StatusUninstalled {
		r.Version, r.current, r.ServerSide = last.Version, &last, true
		return nil
	}
	if r.Object.GetUninstall().KeepHistory {
		return fmt.Errorf("the release named %q is already deleted", r.Storage.Name)
	}
	r.Steps = nil
	return r.purge()
}

// deleteObjects deletes the objects of the release, except those that have a resource policy of any kind. Objects that
// name no namespace are looked for in the namespace that the HelmRelease has now.
func (r *run) deleteObjects() error {
	current, err := r.release()
	if err != nil {
		return err
	}
	_ = r.save() // as in Helm, the objects are deleted even if that cannot be recorded
	objects, err := Parse(current.Manifest)
	objects = slices.DeleteFunc(objects, func(object Object) bool {
		_, kept := object.GetAnnotations()[resourcePolicyAnnotation]
		return kept
	})
	slices.SortStableFunc(objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(uninstallRank(a.GetKind()), uninstallRank(b.GetKind())), cmp.Compare(a.GetKind(), b.GetKind()))
	})
	if err = cmp.Or(err, r.resolveAll(objects)); err == nil {
		propagation := cmp.Or(propagations[r.Object.GetUninstall().GetDeletionPropagation()], metav1.DeletePropagationBackground)
		err = join(r.deleteAll(refsOf(objects), propagation), "; ")
	}
	if err != nil {
		return reworded(StepDelete, err, "failed to delete release: "+r.Storage.Name)
	}
	if r.Deleted = true; !r.options.disableWait {
		r.then(step{Operation: awaitDeletion, Wait: r.waitForDeletion(objects)})
	}
	return nil
}

// uninstallRank puts the kinds that Helm does not know last.
func uninstallRank(kind string) int {
	if i := slices.Index(releaseutil.UninstallOrder, kind); i >= 0 {
		return i
	}
	return len(releaseutil.UninstallOrder)
}

// concludeUninstall ends the release once its objects have been deleted, even if a later step has failed.
func (r *run) concludeUninstall() {
	if !r.Deleted {
		return
	}
	var err error
	if r.Object.GetUninstall().KeepHistory {
		_ = r.saveAs(common.StatusUninstalled, "Uninstallation complete") // Helm ignores a failure
		err = r.supersedeDeployed()
	} else {
		err = r.purge()
	}
	var causes []error
	for _, failure := range r.Failures {
		causes = append(causes, &failure)
	}
	if err != nil {
		causes = append(causes, err)
	}
	if len(causes) > 0 {
		failure := Describe(StepStorage, fmt.Errorf("uninstallation completed with %d error(s): %w", len(causes), join(causes, "; ")))
		failure.Action = Uninstall
		r.Failures = []Failure{*failure}
	}
}

func (r *run) purge() error {
	history, err := r.Storage.History()
	if err == nil {
		err = r.remove(history)
	}
	if err != nil {
		return fmt.Errorf("uninstall: Failed to purge the release: %w", err)
	}
	return nil
}
