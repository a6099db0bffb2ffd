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

// Preview returns the object that a server-side apply of the manifest would produce, and stores nothing. It is
// kubectl apply --server-side --force-conflicts --dry-run=server -f -.
func Preview(client apiserver.Client, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client.DryRun = true
	r, err := newRequest(client, manifest, Options{})
	if err != nil {
		return nil, err
	}
	predicted, err := r.applyPatch()
	if err != nil {
		return nil, err
	}
	return client.Unstructured(predicted, manifest.GetAPIVersion())
}

// MigrateFieldManager transfers to the client's field manager the fields that another manager owns through
// updates. A later server-side apply then removes those that the manifest lacks. It does nothing if the
// manifest's object does not exist.
func MigrateFieldManager(client apiserver.Client, manifest *unstructured.Unstructured, from string) error {
	r, err := newRequest(client, manifest, Options{})
	if err != nil {
		return nil //nolint:nilerr // no object exists in an API version that is not served
	}
	if live := client.Get(r.ref); live != nil {
		_, err = r.migrate(live, sets.New(from))
	}
	return err
}

func (r *request) applyServerSide() error {
	applied, err := r.applyPatch()
	if err != nil {
		return err
	}
	r.adoptClientSideFields(applied)
	r.warnIfDeleting(applied)
	r.printResult("serverside-applied")
	return nil
}

func (r *request) applyPatch() (apiserver.Object, error) {
	if err := r.requireName(); err != nil {
		return nil, err
	}
	data, err := r.manifest.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return r.patch(types.ApplyPatchType, data)
}

// adoptClientSideFields migrates the fields of whichever managers wrote the last-applied annotation. It then
// applies again, which removes the fields that are no longer in the manifest.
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

// migrate transfers to the client's field manager the fields that the given managers own through updates, and
// reports whether there were any.
func (r *request) migrate(live apiserver.Object, managers sets.Set[string]) (bool, error) {
	// The library modifies the field sets of its argument, so it gets a copy.
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live.DeepCopyObject(), managers, r.client.Manager)
	if err != nil || patch == nil {
		return false, err
	}
	_, err = r.patch(types.JSONPatchType, patch)
	return err == nil, err
}
