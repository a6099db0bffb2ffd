// Package ssa applies and deletes objects as Flux does: by server-side apply, in a fixed order, after a dry run that
// shows whether anything has drifted.
package ssa

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// Apply makes a server-side apply that takes over conflicting fields.
func Apply(client target.Client, m Manifest) (apiserver.Object, error) {
	resource, err := client.Find(m.Ref, m.Object.GetAPIVersion())
	if err != nil {
		return nil, err
	}
	if resource.Namespaced && m.Ref.Namespace == "" {
		if err := client.Check("patch", m.Ref); err != nil {
			return nil, err
		}
		return nil, errNoSuchURL(resource, m.Ref.Name)
	}
	return client.Patch(m.Ref, apiserver.Patch{Type: types.ApplyYAMLPatchType, Data: m.body, APIVersion: m.Object.GetAPIVersion(), Force: true})
}

// errNoSuchURL is the answer for a namespaced object without a namespace. For a custom resource the server sends no
// Status, so the client makes one up, in which it names the request.
func errNoSuchURL(resource apiserver.Resource, name string) error {
	var named schema.GroupResource
	if resource.Custom {
		named = schema.GroupResource{Group: resource.Kind.Group, Resource: resource.Plural}
	}
	return apierrors.NewGenericServerResponse(http.StatusNotFound, http.MethodPatch, named, name, "", 0, false)
}

// removedKindError is the 404 for a kind that is no longer served. It also wraps the error of an unknown kind.
type removedKindError struct{ answer, noMatch error }

func newRemovedKindError(m Manifest, noMatch error) error {
	resource, _ := apimeta.UnsafeGuessKindToResource(m.Object.GroupVersionKind())
	return removedKindError{apierrors.NewGenericServerResponse(http.StatusNotFound, http.MethodPatch, resource.GroupResource(), m.Ref.Name, "", 0, false), noMatch}
}

func (e removedKindError) Error() string   { return e.answer.Error() }
func (e removedKindError) Unwrap() []error { return []error{e.answer, e.noMatch} }

// DryRun returns what [Apply] would store. That is the stored object itself if nothing would change. The error is a
// [*DryRunError].
func DryRun(client target.Client, m Manifest) (apiserver.Object, error) {
	client.DryRun = true
	result, err := Apply(client, m)
	if err != nil {
		return nil, &DryRunError{m.Ref, err}
	}
	return result, nil
}

// DryRunError is a dry run that the API server refused, or whose kind it does not serve.
type DryRunError struct {
	Object apiserver.Ref
	Cause  error
}

func (e *DryRunError) Error() string {
	problem := "dry-run failed"
	switch reason := apierrors.ReasonForError(e.Cause); {
	case apierrors.IsNotFound(e.Cause) && e.Object.Namespace == "":
		problem = "namespace not specified"
	case apierrors.IsNotFound(e.Cause):
		problem = "not found"
	case reason != metav1.StatusReasonUnknown:
		problem += " (" + string(reason) + ")"
	}
	return fmt.Sprintf("%s %s: %v", health.Name(e.Object), problem, e.Cause)
}

func (e *DryRunError) Unwrap() error { return e.Cause }

// ObjectError is a failed request for one object, other than a dry run.
type ObjectError struct {
	Object  apiserver.Ref
	Problem string // such as "apply failed"
	Cause   error
}

func (e *ObjectError) Error() string {
	return fmt.Sprintf("%s %s: %v", health.Name(e.Object), e.Problem, e.Cause)
}

func (e *ObjectError) Unwrap() error { return e.Cause }
