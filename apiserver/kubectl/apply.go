package kubectl

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	lastapplied "k8s.io/kubectl/pkg/util"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ClientSideManager is the field manager of a plain kubectl apply.
const ClientSideManager = "kubectl-client-side-apply"

// ApplyOptions are the flags of kubectl apply.
type ApplyOptions struct {
	// ServerSide is --server-side --force-conflicts.
	ServerSide bool
	// MigrateFrom names a manager, usually [ClientSideManager], whose fields
	// pass to the client's manager before a server-side apply. Whichever manager
	// wrote the last-applied annotation is migrated in any case, as kubectl does.
	MigrateFrom string
	// Force deletes and recreates an object whose patch conflicts or is
	// invalid. See [ErrStillDeleting].
	Force bool
	// ClientDryRun works the patch out and sends nothing. It overrides ServerSide.
	ClientDryRun bool
	// ReconcileRBAC runs kubectl auth reconcile before a client-side apply of a role or
	// binding, as Argo CD does, and puts its output first. Other kinds ignore it.
	ReconcileRBAC bool
}

// Apply is kubectl apply for one object, whose namespace is already right. It
// returns the line that kubectl prints: "deployment.apps/web configured".
func Apply(client apiserver.Client, manifest *unstructured.Unstructured, options ApplyOptions) (string, error) {
	if options.ServerSide && !options.ClientDryRun {
		if options.Force {
			return "", errors.New("error validating options: --force cannot be used with --server-side")
		}
		return run(client, manifest, false, func(r *request) error { return r.applyServerSide(options.MigrateFrom) })
	}
	var reconciled string
	if options.ReconcileRBAC && manifest.GetAPIVersion() == rbacv1.SchemeGroupVersion.String() {
		var err error
		if reconciled, err = authReconcile(client, manifest, options.ClientDryRun); err != nil {
			return "", fmt.Errorf("error running kubectl auth reconcile: %w", err)
		}
	}
	return run(client, manifest, options.ClientDryRun, func(r *request) error {
		r.stdout.WriteString(reconciled) // Argo CD puts nothing between the two
		return r.applyClientSide(options.Force)
	})
}

func (r *request) applyClientSide(force bool) error {
	if err := r.needName(); err != nil {
		return err
	}
	if err := lastapplied.CreateApplyAnnotation(r.manifest, unstructured.UnstructuredJSONScheme); err != nil {
		return err
	}
	stored := r.client.Get(r.ref)
	if stored == nil {
		dropNulls(r.manifest.Object)
		return r.create()
	}
	live, err := r.client.Unstructured(stored, r.manifest.GetAPIVersion())
	if err != nil {
		return err
	}
	original, annotated := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if !annotated {
		fmt.Fprintf(&r.stderr, missingAnnotationWarning, r.resource.Plural, r.ref.Name)
	}
	patchType, patch, err := threeWayPatch([]byte(original), r.manifest, live)
	if err != nil && r.pretend {
		return err
	} else if err != nil {
		return fmt.Errorf("error when patching %q: %w", r.file, err)
	}
	outcome := "configured"
	if string(patch) == "{}" {
		outcome = "unchanged"
	} else if !r.pretend {
		if err := r.send(patchType, patch, live, force); err != nil {
			return err
		}
	}
	r.warnIfDeleting(live)
	r.report(outcome)
	return nil
}

const missingAnnotationWarning = "Warning: resource %s/%s is missing the " + corev1.LastAppliedConfigAnnotation +
	" annotation which is required by  apply.  apply should only be used on resources created declaratively by either " +
	" create --save-config or  apply. The missing annotation will be patched automatically.\n"

func (r *request) needName() error {
	switch {
	case r.ref.Name != "":
		return nil
	case r.manifest.GetGenerateName() != "":
		return fmt.Errorf("from %s: cannot use generate name with apply", r.manifest.GetGenerateName())
	}
	kind := r.manifest.GroupVersionKind()
	return fmt.Errorf("error when retrieving current configuration of:\nResource: %q, GroupVersionKind: %q\nName: \"\", Namespace: %q\n"+
		"from server for: %q: resource name may not be empty",
		kind.GroupVersion().WithResource(r.resource.Plural), kind, r.ref.Namespace, r.file)
}

// send patches the object or, if forced and the patch is refused, makes it anew.
func (r *request) send(patchType types.PatchType, patch []byte, live *unstructured.Unstructured, force bool) error {
	_, err := r.patch(patchType, patch)
	switch {
	case err == nil:
		return nil
	case force && (apierrors.IsConflict(err) || apierrors.IsInvalid(err)):
		return r.recreate(live)
	}
	return fmt.Errorf("error when patching %q: %w", r.file, err)
}

// recreate swaps the live object for the manifest, and puts it back if the manifest is refused.
func (r *request) recreate(live *unstructured.Unstructured) error {
	if err := r.remove(); err != nil {
		return err
	}
	_, err := r.post(r.manifest)
	if err == nil {
		return nil
	}
	if _, restoreErr := r.post(live); restoreErr != nil {
		return fmt.Errorf("%s\n\n%w.\n\nAdditionally, an error occurred attempting to restore the original object:\n\n%w",
			"An error occurred force-replacing the existing object with the newly provided one:", err, restoreErr)
	}
	return err
}

// threeWayPatch sets what the manifest declares and deletes what only the
// last-applied configuration did.
func threeWayPatch(original []byte, manifest, live *unstructured.Unstructured) (patchType types.PatchType, patch []byte, err error) {
	defer func() {
		// strategicpatch panics on, say, a map where a list item's name belongs.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the manifest does not fit its kind: %v", cause)
		}
	}()
	modified, err := manifest.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	current, err := live.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	patchType = types.MergePatchType
	if builtIn, unknown := scheme.Scheme.New(manifest.GroupVersionKind()); unknown == nil {
		patchType = types.StrategicMergePatchType
		fields := strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(builtIn)}
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, fields, true)
	} else {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	}
	if err != nil {
		return "", nil, fmt.Errorf("creating patch with:\noriginal:\n%s\nmodified:\n%s\ncurrent:\n%s\nfor: %w", original, modified, current, err)
	}
	return patchType, patch, nil
}

// dropNulls makes a creation agree with a patch, in which null means absent.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if item == nil {
				delete(value, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
