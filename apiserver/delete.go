package apiserver

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/crds"
)

// delete removes an object, or marks it for deletion. It returns the object's last state, and whether the
// object is gone.
func (s *Server) delete(req *request, options metav1.DeleteOptions) (last Object, gone bool, err error) {
	if err := invalidOptions("DeleteOptions", metav1validation.ValidateDeleteOptions(&options)); err != nil {
		return nil, false, err
	}
	req.dryRun = req.dryRun || len(options.DryRun) > 0
	options.DryRun = req.dryRunOption()
	err = retryIfStale(req, func() error {
		live, err := s.live(req)
		if err != nil {
			return err
		}
		if live.stored == nil {
			return notFound(req)
		}
		if err := checkPreconditions(live.stored, options.Preconditions); err != nil {
			return err
		}
		old, err := live.internal(req.resource)
		if err != nil {
			return err
		}
		if err := s.runAdmission(req, admissionRequest{operation: admission.Delete, kind: req.resource.Kind, old: old, options: &options}); err != nil {
			return err
		}
		if s.Get(req.ref()) != live.stored {
			return errStale
		}
		last, gone = s.markDeleted(req, live.stored, old, options)
		if gone {
			s.commit(req, live.stored, nil)
		} else if last != live.stored {
			s.commit(req, live.stored, last)
		}
		return nil
	})
	return last, gone, err
}

func checkPreconditions(object Object, want *metav1.Preconditions) error {
	var cause error
	switch {
	case want == nil:
		return nil
	case want.UID != nil && *want.UID != object.GetUID():
		cause = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated",
			*want.UID, object.GetUID())
	case want.ResourceVersion != nil && *want.ResourceVersion != object.GetResourceVersion():
		cause = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified",
			*want.ResourceVersion, object.GetResourceVersion())
	default:
		return nil
	}
	ref := RefTo(object)
	return apierrors.NewConflict(schema.GroupResource{Group: ref.Group, Resource: ref.Kind}, ref.Name, cause)
}

// markDeleted returns the object as a delete request leaves it, and whether it can be removed now. If the
// request changes nothing, the result is the stored object itself.
func (s *Server) markDeleted(req *request, stored, internal Object, options metav1.DeleteOptions) (marked Object, gone bool) {
	now, first := s.now(), stored.GetDeletionTimestamp() == nil
	marked = catalog.ShallowCopy(stored)
	marked.SetFinalizers(s.withPropagationFinalizer(req, stored.GetFinalizers(), options))
	switch o := marked.(type) {
	case *corev1.Namespace:
		if first {
			o.DeletionTimestamp, o.Status.Phase = &now, corev1.NamespaceTerminating
			return marked, false
		}
		return stored, readyToRemove(stored, stored)
	case *apiextensionsv1.CustomResourceDefinition:
		if first {
			o.DeletionTimestamp, o.Status = &now, *o.Status.DeepCopy()
			o.Finalizers = append(slices.DeleteFunc(o.Finalizers, isCleanupFinalizer), apiextensionsv1.CustomResourceCleanupFinalizer)
			crds.SetCondition(&o.Status, apiextensionsv1.Terminating, true, "InstanceDeletionPending",
				"CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon", now)
			return marked, false
		}
	}
	grace, graceful := s.gracePeriod(req, internal, options)
	if !graceful && len(marked.GetFinalizers()) == 0 {
		return stored, true
	}
	previous := stored.GetDeletionGracePeriodSeconds()
	switch {
	case first:
		marked.SetDeletionTimestamp(&metav1.Time{Time: now.Add(time.Duration(grace) * time.Second)})
		if generation := marked.GetGeneration(); generation > 0 {
			marked.SetGeneration(generation + 1)
		}
	case previous != nil && grace < *previous:
		// The shorter grace period counts from the first delete request, but cannot end in the past.
		end := stored.GetDeletionTimestamp().Add(time.Duration(grace-*previous) * time.Second)
		if end.Before(now.Time) {
			end, grace = now.Time, min(grace, 1)
		}
		marked.SetDeletionTimestamp(&metav1.Time{Time: end})
	case ptr.Deref(previous, 0) > 0 || slices.Equal(marked.GetFinalizers(), stored.GetFinalizers()):
		return stored, readyToRemove(stored, stored)
	}
	marked.SetDeletionGracePeriodSeconds(&grace)
	return marked, readyToRemove(marked, marked)
}

func isCleanupFinalizer(finalizer string) bool {
	return finalizer == apiextensionsv1.CustomResourceCleanupFinalizer
}

// gracePeriod returns an object's deletion grace period in seconds, and whether its kind supports graceful
// deletion.
func (s *Server) gracePeriod(req *request, internal Object, options metav1.DeleteOptions) (int64, bool) {
	strategy, graceful := req.resource.Strategy.(rest.RESTGracefulDeleteStrategy)
	if !graceful {
		return 0, false
	}
	if ptr.Deref(options.GracePeriodSeconds, 0) < 0 {
		options.GracePeriodSeconds = ptr.To[int64](1)
	}
	if internal.GetDeletionTimestamp() != nil {
		running := ptr.Deref(internal.GetDeletionGracePeriodSeconds(), 0)
		return min(ptr.Deref(options.GracePeriodSeconds, running), running), true
	}
	strategy.CheckGracefulDelete(req.ctx, internal, &options)
	return ptr.Deref(options.GracePeriodSeconds, 0), true
}

// withPropagationFinalizer returns a copy of finalizers that matches the deletion's propagation policy. The
// orphan and foregroundDeletion finalizers tell the garbage collector what to do with dependents.
func (s *Server) withPropagationFinalizer(req *request, finalizers []string, options metav1.DeleteOptions) []string {
	finalizers = slices.Clone(finalizers)
	byDefault := req.resource.GarbageCollectionPolicy(s.requestContext(req))
	policy := ptr.Deref(options.PropagationPolicy, "")
	orphan := options.OrphanDependents //nolint:staticcheck // old clients still send it
	switch {
	case byDefault == rest.Unsupported:
		return finalizers
	case orphan != nil && *orphan:
		policy = metav1.DeletePropagationOrphan
	case orphan != nil || policy != "":
	case slices.ContainsFunc(finalizers, isPropagationFinalizer):
		return finalizers
	case byDefault == rest.OrphanDependents:
		policy = metav1.DeletePropagationOrphan
		if req.resource.Plural == "jobs" {
			req.warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning")
		}
	}
	var policyFinalizer string
	switch policy {
	case metav1.DeletePropagationOrphan:
		policyFinalizer = metav1.FinalizerOrphanDependents
	case metav1.DeletePropagationForeground:
		policyFinalizer = metav1.FinalizerDeleteDependents
	}
	finalizers = slices.DeleteFunc(finalizers, func(f string) bool { return isPropagationFinalizer(f) && f != policyFinalizer })
	if policyFinalizer != "" && !slices.Contains(finalizers, policyFinalizer) {
		finalizers = append(finalizers, policyFinalizer)
	}
	if len(finalizers) == 0 {
		return nil
	}
	return finalizers
}

func isPropagationFinalizer(finalizer string) bool {
	return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
}

// readyToRemove reports whether old is marked for deletion with no grace period left, and object has no
// finalizers.
func readyToRemove(object, old Object) bool {
	if namespace, ok := object.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	return old.GetDeletionTimestamp() != nil && ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0) == 0 && len(object.GetFinalizers()) == 0
}
