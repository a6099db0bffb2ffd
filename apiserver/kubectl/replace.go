package kubectl

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	lastapplied "k8s.io/kubectl/pkg/util"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ReplaceOptions are the flags of kubectl replace.
type ReplaceOptions struct {
	Options
	// Force deletes the object and creates it again. See [ErrStillDeleting].
	Force bool
}

// Create is kubectl create for one object. It does not add a last-applied annotation.
func Create(client apiserver.Client, manifest *unstructured.Unstructured, options Options) (Output, error) {
	return run(client, manifest, options, func(r *request) error {
		if err := r.updateLastApplied(); err != nil {
			return err
		}
		return r.create()
	})
}

// Replace is kubectl replace for one object. Fields that the manifest lacks are removed.
func Replace(client apiserver.Client, manifest *unstructured.Unstructured, options ReplaceOptions) (Output, error) {
	return run(client, manifest, options.Options, func(r *request) error {
		err := r.updateLastApplied()
		switch {
		case err != nil, r.ClientDryRun:
		case options.Force:
			err = r.deleteAndCreate()
		default:
			err = r.update()
		}
		r.printResult("replaced")
		return err
	})
}

// updateLastApplied rewrites the last-applied annotation if the manifest already has one.
func (r *request) updateLastApplied() error {
	return lastapplied.CreateOrUpdateAnnotation(false, r.manifest, unstructured.UnstructuredJSONScheme)
}

func (r *request) create() error {
	if !r.ClientDryRun {
		created, err := r.createObject(r.manifest)
		if err != nil {
			return err
		}
		r.ref.Name = created.GetName()
	}
	r.printResult("created")
	return nil
}

func (r *request) update() error {
	if live := r.client.Get(r.ref); live != nil && r.manifest.GetResourceVersion() == "" {
		r.manifest.SetResourceVersion(live.GetResourceVersion())
	}
	if _, err := r.client.Update(r.manifest); err != nil {
		return fmt.Errorf("error when replacing %q: %w", r.File, err)
	}
	return nil
}

func (r *request) deleteAndCreate() error {
	// The object is already gone when the call is repeated after ErrStillDeleting.
	if err := r.deleteObject(); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("error when deleting %q: %w", r.File, err)
	}
	fmt.Fprintf(&r.stdout, "%s %q deleted", r.qualifiedKind(), r.ref.Name)
	if r.resource.Namespaced {
		fmt.Fprintf(&r.stdout, " from %s namespace", r.ref.Namespace)
	}
	fmt.Fprintln(&r.stdout)
	_, err := r.createObject(r.manifest)
	return err
}
