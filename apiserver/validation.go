package apiserver

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/autoscaling"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// This file is where a write is validated. Creates and updates go through these steps, in kube-apiserver's order:
//
//  1. Mutating admission; see admission.go.
//  2. Values that the server assigns, such as the UID or a Service's cluster IP.
//  3. The validation rules of the kind, which rest.BeforeCreate or rest.BeforeUpdate runs. They are Kubernetes'
//     own strategy for a built-in kind (internal/catalog/builtin_table.go), and the CRD's schema and CEL
//     rules for a custom resource (internal/catalog/crd.go).
//  4. Validating admission.
//
// Unknown fields are handled earlier, during decoding, by checkDroppedFields.

// creation returns the admission request for a new object in the internal version.
func creation(req *request, object Object) admissionRequest {
	return admissionRequest{operation: admission.Create, kind: req.resource.Kind, object: object, options: &metav1.CreateOptions{DryRun: req.dryRunOption()}}
}

// validateCreate completes and validates a new object that mutating admission has seen. The object is in the internal
// version, and is modified in place. It returns the store's revision from just before validating admission, which may
// release the world lock, so that the caller can tell whether anything was written meanwhile.
func (s *Server) validateCreate(req *request, object Object) (revision int64, err error) {
	ctx := s.requestContext(req)
	s.assignIdentity(req, object)
	if err := s.allocateService(req, object, nil); err != nil {
		return 0, err
	}
	if err := rest.BeforeCreate(req.resource.Strategy, ctx, object); err != nil {
		return 0, normalizeInvalid(err, req.resource)
	}
	replaceWallClockTimes(object, s.now())
	revision = s.view.Revision()
	return revision, s.runValidatingAdmission(ctx, req, creation(req, object))
}

// admitAndValidateUpdate admits and validates the new state of an existing object. The object is in the
// internal version, and is modified in place.
func (s *Server) admitAndValidateUpdate(req *request, live liveObject, object Object) error {
	ctx, strategy := s.requestContext(req), req.resource.UpdateStrategy(req.subresource)
	old, err := live.internal(req.resource)
	if err != nil {
		return err
	}
	r := admissionRequest{operation: admission.Update, kind: req.resource.Kind, object: object, old: old, options: &metav1.UpdateOptions{DryRun: req.dryRunOption()}}
	admitted := req.subresource == "scale" // admission has already seen this write as a Scale
	if !admitted {
		if err := s.runMutatingAdmission(ctx, req, r); err != nil {
			return err
		}
	}
	if err := checkResourceVersion(req, object, old, strategy.AllowUnconditionalUpdate(ctx)); err != nil {
		return err
	}
	if req.subresource == "" {
		if err := s.allocateService(req, object, old); err != nil {
			return err
		}
		if live.isPlaceholder() {
			releaseFixedFields(old, object)
		}
	}
	if err := rest.BeforeUpdate(strategy, ctx, object, old); err != nil {
		return normalizeInvalid(err, req.resource)
	}
	replaceWallClockTimes(object, s.now())
	if admitted {
		return nil
	}
	return s.runValidatingAdmission(ctx, req, r)
}

// admitAndValidateScale admits and validates a write to the scale subresource. It returns the replica count,
// which admission may have changed.
func (s *Server) admitAndValidateScale(req *request, desired, current *autoscalingv1.Scale) (int32, error) {
	if err := checkName(req, desired); err != nil {
		return 0, err
	}
	scale, old := &autoscaling.Scale{}, &autoscaling.Scale{}
	if err := cmp.Or(catalog.Scheme.Convert(desired.DeepCopy(), scale, nil), catalog.Scheme.Convert(current, old, nil)); err != nil {
		return 0, err
	}
	ctx := s.requestContext(req)
	r := admissionRequest{operation: admission.Update, kind: catalog.ScaleKind, object: scale, old: old, options: &metav1.UpdateOptions{DryRun: req.dryRunOption()}}
	if err := s.runMutatingAdmission(ctx, req, r); err != nil {
		return 0, err
	}
	if errs := apivalidation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas")); len(errs) > 0 {
		return 0, apierrors.NewInvalid(catalog.ScaleKind.GroupKind(), req.name, errs)
	}
	if err := checkResourceVersion(req, scale, old, true); err != nil {
		return 0, err
	}
	return scale.Spec.Replicas, s.runValidatingAdmission(ctx, req, r)
}

// checkDroppedFields handles the unknown and duplicate fields that decoding dropped. Depending on the
// request's fieldValidation, it returns an error, sends warnings or does nothing.
func (req *request) checkDroppedFields(dropped []error) error {
	switch {
	case len(dropped) == 0 || req.fieldValidation == metav1.FieldValidationIgnore:
	case req.fieldValidation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(dropped)
	default:
		for _, field := range dropped {
			req.warn(field.Error())
		}
	}
	return nil
}

func checkName(req *request, object metav1.Object) error {
	switch name := object.GetName(); {
	case name == "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", req.name))
	case name != req.name:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, req.name))
	}
	return nil
}

// checkResourceVersion implements optimistic concurrency: a write that gives a resourceVersion must give the
// current one. It may omit the resourceVersion only if optional is true.
func checkResourceVersion(req *request, object, old Object, optional bool) error {
	switch version := object.GetResourceVersion(); {
	case version == old.GetResourceVersion():
	case version != "" && version != "0":
		return conflict(req, errStale)
	case optional:
		object.SetResourceVersion(old.GetResourceVersion())
	default:
		return apierrors.NewInvalid(schema.GroupKind{Group: req.resource.Kind.Group, Kind: req.resource.Plural}, req.name, field.ErrorList{
			field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"),
		})
	}
	return nil
}

func invalidOptions(kind string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}
