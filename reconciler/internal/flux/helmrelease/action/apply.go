package action

import (
	"cmp"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// applyObjects sends the objects of the new revision, and deletes those that only the replaced revision has.
func (r *run) applyObjects() error {
	current, err := r.release()
	if err != nil {
		return err
	}
	objects, err := r.build(current.Manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		r.Mark(object)
	}
	if r.Kind == Install && !r.Adopts {
		err = r.createAll(objects)
	} else {
		err = r.replaceRevision(objects)
	}
	if err == nil && !r.options.disableWait {
		r.then(step{Operation: awaitObjects, Wait: r.waitFor(objects, r.options.timeout)})
	}
	return err
}

// createAll goes on past an object that is refused.
func (r *run) createAll(objects []Object) error {
	var refusals []error
	for _, object := range objects {
		refusals = append(refusals, r.create(object, false))
	}
	return errors.Join(refusals...)
}

func (r *run) replaceRevision(objects []Object) error {
	old, err := r.build(r.Replaces.Manifest)
	if err != nil {
		return err
	}
	r.Replaces.Manifest = ""
	migrate := r.Kind != Upgrade || !r.Replaces.ServerSide
	if err := r.updateAll(objects, byRef(old), migrate); err != nil {
		return err
	}
	return r.deleteDropped(old, byRef(objects))
}

// updateAll goes on past a refused change, but stops at an object that cannot be created. With migrate, the fields
// that client-side applies have set become those of the server-side apply.
func (r *run) updateAll(objects []Object, old map[apiserver.Ref]Object, migrate bool) error {
	var refusals []error
	for _, object := range objects {
		ref := apiserver.RefTo(object)
		live, err := r.get(ref)
		if err != nil {
			return about(object, fmt.Errorf("could not get information about the resource: %w", err))
		}
		if live == nil {
			r.Created = append(r.Created, ref)
			if err := r.create(object, true); err != nil {
				return fmt.Errorf("failed to create resource: %w", err)
			}
		} else if err := r.update(object, cmp.Or(old[ref], object), live, migrate); err != nil {
			refusals = append(refusals, err)
		}
	}
	return join(refusals, " && ")
}

func (r *run) deleteDropped(old []Object, kept map[apiserver.Ref]Object) error {
	var refusals []error
	for _, object := range old {
		ref := apiserver.RefTo(object)
		if kept[ref] != nil {
			continue
		}
		if live, _ := r.get(ref); live == nil || live.GetAnnotations()[resourcePolicyAnnotation] == keepPolicy {
			continue
		}
		for _, err := range r.deleteAll([]apiserver.Ref{ref}, metav1.DeletePropagationBackground) {
			refusals = append(refusals, fmt.Errorf("failed to delete resource namespace=%s, name=%s, kind=%s: %w", ref.Namespace, ref.Name, ref.Kind, err))
		}
	}
	return join(refusals, " && ")
}

// deleteAll returns an error for each object that exists and cannot be deleted.
func (r *run) deleteAll(refs []apiserver.Ref, propagation metav1.DeletionPropagation) (refusals []error) {
	for _, ref := range refs {
		err := r.Client.Delete(ref, metav1.DeleteOptions{PropagationPolicy: &propagation})
		if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			refusals = append(refusals, About(FailedObject{Ref: ref}, err))
		}
	}
	return refusals
}

// create sends an object that is not expected to exist. A server-side apply changes it if it does.
func (r *run) create(object Object, forceConflicts bool) error {
	if r.ServerSide {
		return r.apply(object, forceConflicts)
	}
	_, err := r.Client.Create(object)
	return about(object, err)
}

// update changes a live object from its old manifest to its new one.
func (r *run) update(object, old Object, live apiserver.Object, migrate bool) error {
	switch {
	case r.ServerSide:
		if migrate {
			if err := kubectl.MigrateFieldManager(r.Client.Client, object, r.Client.Manager); err != nil {
				return about(object, fmt.Errorf("failed to patch object to upgrade CSA field manager %s: %w", describe(object), err))
			}
		}
		return r.apply(object, true)
	case r.options.force:
		return r.replace(object, live)
	default:
		return r.patch(object, old, live)
	}
}

// apply is Helm's server-side apply of one resolved object.
func (h Helm) apply(object Object, forceConflicts bool) error {
	data, err := object.MarshalJSON()
	if err == nil {
		client := h.Client
		client.Strict = true
		_, err = client.Patch(apiserver.RefTo(object), apiserver.Patch{Type: types.ApplyPatchType, Data: data, APIVersion: object.GetAPIVersion(), Force: forceConflicts})
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err):
		return about(object, fmt.Errorf("conflict occurred while applying object %s: %w", describe(object), err))
	default:
		return about(object, fmt.Errorf("server-side apply failed for object %s: %w", describe(object), err))
	}
}

// describe returns an object's name as in "shop/web apps/v1, Kind=Deployment".
func describe(object Object) string {
	return fmt.Sprintf("%s/%s %s", object.GetNamespace(), object.GetName(), object.GroupVersionKind())
}

func (r *run) replace(object Object, live apiserver.Object) error {
	client := r.Client
	client.Strict = true
	object.SetResourceVersion(live.GetResourceVersion())
	if _, err := client.Update(object); err != nil {
		return about(object, fmt.Errorf("failed to replace object: %w", err))
	}
	return nil
}

// patch is Helm's client-side apply.
func (r *run) patch(object, old Object, stored apiserver.Object) error {
	patchType, patch, err := r.clientSidePatch(object, old, stored)
	if err != nil {
		return about(object, fmt.Errorf("failed to create patch: %w", err))
	}
	if string(patch) == "{}" {
		return nil
	}
	if _, err := r.Client.Patch(apiserver.RefTo(object), apiserver.Patch{Type: patchType, Data: patch, APIVersion: object.GetAPIVersion()}); err != nil {
		return about(object, fmt.Errorf("cannot patch %q with kind %s: %w", object.GetName(), object.GetKind(), err))
	}
	return nil
}

// clientSidePatch is a three-way patch. For a custom resource it has only the changes between the two manifests, and so
// leaves drift alone, except when an install adopts the object.
func (r *run) clientSidePatch(object, old Object, stored apiserver.Object) (types.PatchType, []byte, error) {
	original, err := old.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	if resource, _ := r.Client.Resource(object.GroupVersionKind()); resource.Custom && r.Kind != Install {
		modified, err := object.MarshalJSON()
		if err == nil {
			modified, err = jsonpatch.CreateMergePatch(original, modified)
		}
		return types.MergePatchType, modified, err
	}
	live, err := r.Client.Unstructured(stored, object.GetAPIVersion())
	if err != nil {
		return "", nil, err
	}
	return kubectl.ThreeWayPatch(original, object, live)
}

// DryRun sends a resolved object as an upgrade would, with a client that stores nothing. Flux does not do this itself.
func (h Helm) DryRun(object Object, fromCRDs bool) error {
	r := &run{Helm: h, options: optionsOf(Upgrade, h.Object)}
	var installed storage.Release
	if optionsOf(Install, h.Object).serverSide == helmv2.ServerSideApplyEnabled {
		installed.ApplyMethod = release.ApplyMethodServerSideApply
	}
	r.ServerSide = r.options.appliesServerSide(installed)
	if _, isHook := object.GetAnnotations()[release.HookAnnotation]; isHook && !fromCRDs {
		// A hook usually deletes its earlier object, so it is judged as a new one. A name that is taken is checked last.
		r.Client.Strict = r.ServerSide
		if _, err := r.Client.Create(object); !apierrors.IsAlreadyExists(err) {
			return about(object, err)
		}
		return nil
	}
	if !fromCRDs {
		r.Mark(object)
	}
	if live := r.Client.Get(apiserver.RefTo(object)); live != nil {
		return r.update(object, object, live, false)
	}
	return r.create(object, true)
}
