package kubectl

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	lastapplied "k8s.io/kubectl/pkg/util"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/builtintype"
)

// ClientSideManager is the field manager of a plain kubectl apply.
const ClientSideManager = "kubectl-client-side-apply"

// ApplyOptions are the flags of kubectl apply.
type ApplyOptions struct {
	Options
	// ServerSide is --server-side --force-conflicts.
	ServerSide bool
	// Force deletes and recreates an object if its patch conflicts or is invalid. See [ErrStillDeleting].
	Force bool
}

// Validate returns an error for flags that kubectl does not accept together.
func (o ApplyOptions) Validate() error {
	switch {
	case o.ServerSide && o.ClientDryRun:
		return errors.New("--dry-run=client doesn't work with --server-side (did you mean --dry-run=server instead?)")
	case o.ServerSide && o.Force:
		return errors.New("--force cannot be used with --server-side")
	}
	return nil
}

// Apply is kubectl apply for one object.
func Apply(client apiserver.Client, manifest *unstructured.Unstructured, options ApplyOptions) (Output, error) {
	if err := options.Validate(); err != nil {
		return Output{}, err
	}
	if options.ServerSide {
		return run(client, manifest, options.Options, (*request).applyServerSide)
	}
	return run(client, manifest, options.Options, func(r *request) error { return r.applyClientSide(options.Force) })
}

func (r *request) applyClientSide(force bool) error {
	if err := r.requireName(); err != nil {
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
		fmt.Fprintf(&r.stderr, missingAnnotationWarning, r.resource.Plural, r.ref.Name, r.CommandName)
	}
	patchType, patch, err := ThreeWayPatch([]byte(original), r.manifest, live)
	if err != nil && r.ClientDryRun {
		return err
	} else if err != nil {
		return fmt.Errorf("error when patching %q: %w", r.File, err)
	}
	outcome := "configured"
	if string(patch) == "{}" {
		outcome = "unchanged"
	} else if !r.ClientDryRun {
		if err := r.patchOrRecreate(patchType, patch, live, force); err != nil {
			return err
		}
	}
	r.warnIfDeleting(live)
	r.printResult(outcome)
	return nil
}

const missingAnnotationWarning = "Warning: resource %s/%s is missing the " + corev1.LastAppliedConfigAnnotation +
	" annotation which is required by %[3]s apply. %[3]s apply should only be used on resources created declaratively by either " +
	"%[3]s create --save-config or %[3]s apply. The missing annotation will be patched automatically.\n"

func (r *request) requireName() error {
	switch {
	case r.ref.Name != "":
		return nil
	case r.manifest.GetGenerateName() != "":
		return fmt.Errorf("from %s: cannot use generate name with apply", r.manifest.GetGenerateName())
	}
	kind := r.manifest.GroupVersionKind()
	return fmt.Errorf("error when retrieving current configuration of:\nResource: %q, GroupVersionKind: %q\nName: \"\", Namespace: %q\n"+
		"from server for: %q: resource name may not be empty",
		kind.GroupVersion().WithResource(r.resource.Plural), kind, r.ref.Namespace, r.File)
}

// patchOrRecreate patches the object. With force, it recreates the object if the patch conflicts or is invalid.
func (r *request) patchOrRecreate(patchType types.PatchType, patch []byte, live *unstructured.Unstructured, force bool) error {
	_, err := r.patch(patchType, patch)
	switch {
	case err == nil:
		return nil
	case force && (apierrors.IsConflict(err) || apierrors.IsInvalid(err)):
		return r.recreate(live)
	}
	return fmt.Errorf("error when patching %q: %w", r.File, err)
}

// recreate deletes the live object and creates the manifest. If the manifest is rejected, it restores the
// live object.
func (r *request) recreate(live *unstructured.Unstructured) error {
	if err := r.deleteObject(); err != nil {
		return err
	}
	_, err := r.createObject(r.manifest)
	if err == nil {
		return nil
	}
	if _, restoreErr := r.createObject(live); restoreErr != nil {
		return fmt.Errorf("%s\n\n%w.\n\nAdditionally, an error occurred attempting to restore the original object:\n\n%w",
			"An error occurred force-replacing the existing object with the newly provided one:", err, restoreErr)
	}
	return err
}

// ThreeWayPatch returns a patch that sets the fields of the manifest, and deletes the fields that are in the
// last-applied configuration but no longer in the manifest.
func ThreeWayPatch(original []byte, manifest, live *unstructured.Unstructured) (patchType types.PatchType, patch []byte, err error) {
	defer func() {
		// strategicpatch panics on some malformed manifests, such as one with a map in place of a list item's name.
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
	if builtIn, ok := builtintype.New(manifest.GroupVersionKind()); ok {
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

// dropNulls removes null fields, so that creating an object gives the same result as patching it, where null
// means "delete".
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
