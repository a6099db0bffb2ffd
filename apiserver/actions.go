package apiserver

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// action is a resource or subresource that can only be created, and is never stored.
type action struct {
	// resource is where it is served; for a subresource, that is its parent.
	resource    schema.GroupVersionResource
	subresource string
	namespaced  bool
	// kind is that of the request's body.
	kind schema.GroupVersionKind
	// run is given the body as its defaulted k8s.io/api type, and returns the
	// answer. It holds the turn. The request's resource is the parent's, or nil.
	run func(s *Server, q *request, body runtime.Object) (runtime.Object, error)
}

// actions returns the table of all actions.
var actions = sync.OnceValue(func() []action {
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	binding := corev1.SchemeGroupVersion.WithKind("Binding")
	return slices.Concat([]action{
		{resource: pods, subresource: "binding", namespaced: true, kind: binding, run: (*Server).postBinding},
		{resource: corev1.SchemeGroupVersion.WithResource("bindings"), namespaced: true, kind: binding, run: (*Server).postBinding},
		{resource: pods, subresource: "eviction", namespaced: true, kind: policyv1.SchemeGroupVersion.WithKind("Eviction"), run: (*Server).evict},
	}, accessActions())
})

func (s *Server) postBinding(q *request, body runtime.Object) (runtime.Object, error) {
	binding := &core.Binding{}
	if err := catalog.Scheme.Convert(body, binding, nil); err != nil {
		return nil, err
	}
	if q.resource == nil {
		q.resource, q.subresource, q.name = s.byKind(podKind.WithVersion("")), "binding", binding.Name
	}
	return created(), s.bind(q, binding)
}
