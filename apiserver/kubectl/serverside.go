package kubectl

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Preview returns the object as a server-side apply of the manifest would leave
// it, and stores nothing. It is what a server-side diff compares.
func Preview(client apiserver.Client, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client.DryRun = true
	r, err := newRequest(client, manifest)
	if err != nil {
		return nil, err
	}
	predicted, err := r.applyPatch()
	if err != nil {
		return nil, shortened{err}
	}
	return client.Unstructured(predicted, manifest.GetAPIVersion())
}

func (r *request) applyServerSide(migrateFrom string) error {
	if live := r.client.Get(r.ref); live != nil && migrateFrom != "" {
		if _, err := r.migrate(live, sets.New(migrateFrom)); err != nil {
			return fmt.Errorf("%s for %s/%s/%s/%s: %w", "Failed to perform client-side apply migration",
				r.ref.Group, r.ref.Kind, r.ref.Namespace, r.ref.Name, err)
		}
	}
	applied, err := r.applyPatch()
	if err != nil {
		return err
	}
	r.adoptClientSideFields(applied)
	r.warnIfDeleting(applied)
	r.report("serverside-applied")
	return nil
}

func (r *request) applyPatch() (apiserver.Object, error) {
	if err := r.needName(); err != nil {
		return nil, err
	}
	data, err := r.manifest.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return r.patch(types.ApplyPatchType, data)
}

// adoptClientSideFields takes over from whoever applied the object client-side,
// and applies again, so that the fields which the manifest has since lost are removed.
func (r *request) adoptClientSideFields(applied apiserver.Object) {
	const notFatal = "This is non-fatal and will be retried next time you apply."
	if _, annotated := applied.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; !annotated {
		return
	}
	annotation := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	managers := sets.New[string]()
	for _, owner := range csaupgrade.FindFieldsOwners(applied.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, annotation) {
		managers.Insert(owner.Manager)
	}
	migrated, err := r.migrate(applied, managers)
	if err != nil {
		fmt.Fprintf(&r.stderr, "Warning: server rejected managed fields migration to Server-Side Apply. %s Error: %v\n", notFatal, err)
	}
	if !migrated {
		return
	}
	if _, err := r.applyPatch(); err != nil {
		fmt.Fprintf(&r.stderr, "Warning: failed to re-apply configuration after performing Server-Side Apply migration. %s Error: %v\n", notFatal, err)
	}
}

// migrate hands the fields that some managers have updated to the client's
// manager, and says whether there were any.
func (r *request) migrate(live apiserver.Object, managers sets.Set[string]) (bool, error) {
	// The library writes into the field sets that it is given.
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live.DeepCopyObject(), managers, r.client.Manager)
	if err != nil || patch == nil {
		return false, err
	}
	_, err = r.patch(types.JSONPatchType, patch)
	return err == nil, err
}
