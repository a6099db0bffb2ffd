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

// This file has the points at which the pipeline does more for some kinds than for others.

// allocate gives an internal Service its address and ports. Old is nil for a new one.
func (s *Server) allocate(q *request, object, old Object) error {
	service, ok := object.(*core.Service)
	if !ok {
		return nil
	}
	oldService, _ := old.(*core.Service)
	return services.Allocator{
		Taken: func(claim string) bool { return s.claimedByAnother(q, claim) },
		Rand:  func() uint64 { return s.draw(q, "allocation", q.name) },
	}.Allocate(service, oldService)
}

func (s *Server) claimedByAnother(q *request, claim string) bool {
	return slices.ContainsFunc(s.tagged(claimTag, claim), func(holder Object) bool {
		return q.verb == "create" || RefTo(holder) != q.ref()
	})
}

// overtaken reports whether something that a write relies on has gone while admission was away.
func (s *Server) overtaken(q *request, stored Object) bool {
	if service, ok := stored.(*corev1.Service); ok {
		return slices.ContainsFunc(services.Claims(service), func(claim string) bool { return s.claimedByAnother(q, claim) })
	}
	return q.resource.Definition != nil && s.definitionOf(q.resource.Kind.GroupKind()) == nil
}

// restamp replaces the times that a strategy has just read from the wall clock.
// They alone have a monotonic reading, which no decoded or virtual time has.
func restamp(internal Object, now metav1.Time) {
	fix := func(t *metav1.Time) {
		if t != nil && t.Time != t.Round(0) { // Equal would ignore that reading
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

// followUp does at once what the controllers inside kube-apiserver would do about a change.
func (s *Server) followUp(change Change) {
	switch object := change.Latest().(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		s.followDefinition(change, object)
	case *apiregistrationv1.APIService:
		if change.New != nil && object.Spec.Service != nil {
			s.notice(change.Ref, "aggregated APIs are not modelled: no request is passed to its Service")
		}
	default:
		if change.New == nil {
			s.finishDefinition(s.definitionOf(change.Ref.GroupKind()))
		}
	}
}

// self is the client with which the server writes for itself.
func (s *Server) self() Client {
	client := s.Client("kube-apiserver")
	client.User = "system:apiserver"
	return client
}

// report says aloud that a write of the server's own was refused, as a webhook may do.
func (s *Server) report(about Object, err error) {
	if err != nil {
		s.notice(RefTo(about), "the API server could not update it: "+err.Error())
	}
}
