package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kubernetes/pkg/apis/certificates"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/gitopsim/gitopsim/apiserver/internal/services"
)

// This file holds the steps of the write pipeline that apply only to certain kinds.

// allocateService gives a Service, in the internal version, its cluster IP and node ports. It ignores other
// kinds. For a new Service, old is nil.
func (s *Server) allocateService(req *request, object, old Object) error {
	service, ok := object.(*core.Service)
	if !ok {
		return nil
	}
	oldService, _ := old.(*core.Service)
	return services.Allocator{
		Taken: func(allocation string) bool { return s.allocatedToAnother(req, allocation) },
		Rand:  func() uint64 { return s.randFor(req, "allocation", req.name) },
	}.Allocate(service, oldService)
}

func (s *Server) allocatedToAnother(req *request, allocation string) bool {
	return slices.ContainsFunc(s.tagged(allocationTag, allocation), func(holder Object) bool {
		return req.verb == "create" || RefTo(holder) != req.ref()
	})
}

// dependenciesChanged reports whether, while admission had released the world lock, another Service took this
// Service's IP or ports, or this custom resource's CRD was deleted.
func (s *Server) dependenciesChanged(req *request, stored Object) bool {
	if service, ok := stored.(*corev1.Service); ok {
		return slices.ContainsFunc(services.Allocations(service), func(allocation string) bool { return s.allocatedToAnother(req, allocation) })
	}
	return req.resource.CRD != nil && s.crdFor(req.resource.Kind.GroupKind()) == nil
}

// replaceWallClockTimes replaces the timestamps that a Kubernetes strategy has just read from the wall clock.
// It recognises them by their monotonic clock reading, which decoded and virtual times never have.
func replaceWallClockTimes(internal Object, now metav1.Time) {
	fix := func(t *metav1.Time) {
		if t != nil && t.Time != t.Round(0) { // Equal would ignore the monotonic reading
			*t = now
		}
	}
	switch o := internal.(type) {
	case *core.Pod:
		for i := range o.Status.Conditions {
			fix(&o.Status.Conditions[i].LastTransitionTime)
		}
	case *core.PersistentVolume:
		fix(o.Status.LastPhaseTransitionTime)
	case *certificates.CertificateSigningRequest:
		for i := range o.Status.Conditions {
			fix(&o.Status.Conditions[i].LastUpdateTime)
			fix(&o.Status.Conditions[i].LastTransitionTime)
		}
	case *apiregistration.APIService:
		for i := range o.Status.Conditions {
			fix(&o.Status.Conditions[i].LastTransitionTime)
		}
	}
}

// runBuiltinControllers does immediately what the controllers inside kube-apiserver would do after a change.
func (s *Server) runBuiltinControllers(change Change) {
	switch object := change.Latest().(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		s.reconcileCRD(change, object)
	case *apiregistrationv1.APIService:
		if change.New != nil && object.Spec.Service != nil {
			s.notice(change.Ref, "aggregated APIs are not modelled: no request is passed to its Service")
		}
	default:
		if change.New == nil {
			s.removeCleanupFinalizer(s.crdFor(change.Ref.GroupKind()))
		}
	}
}

// internalClient returns the client that the server uses for its own writes.
func (s *Server) internalClient() Client {
	client := s.Client("kube-apiserver")
	client.User = "system:apiserver"
	return client
}

// noticeIfFailed reports a notice if one of the server's own writes failed, for example because a webhook
// denied it.
func (s *Server) noticeIfFailed(about Object, err error) {
	if err != nil {
		s.notice(RefTo(about), "the API server could not update it: "+err.Error())
	}
}
