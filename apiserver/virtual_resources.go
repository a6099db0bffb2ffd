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

// virtualResource is a resource or subresource that only accepts POST and is never stored, such as a
// TokenReview or pods/eviction.
type virtualResource struct {
	// resource is where requests are served. For a subresource, it is the parent resource.
	resource    schema.GroupVersionResource
	subresource string
	namespaced  bool
	// kind is the kind of the request's body.
	kind schema.GroupVersionKind
	// run handles a request and returns the response. It is called with the world lock held. The body is a
	// defaulted k8s.io/api type, and req.resource is the parent resource or nil.
	run func(s *Server, req *request, body runtime.Object) (runtime.Object, error)
}

// virtualResources returns the table of all virtual resources.
var virtualResources = sync.OnceValue(func() []virtualResource {
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	binding := corev1.SchemeGroupVersion.WithKind("Binding")
	return slices.Concat([]virtualResource{
		{resource: pods, subresource: "binding", namespaced: true, kind: binding, run: (*Server).postBinding},
		{resource: corev1.SchemeGroupVersion.WithResource("bindings"), namespaced: true, kind: binding, run: (*Server).postBinding},
		{resource: pods, subresource: "eviction", namespaced: true, kind: policyv1.SchemeGroupVersion.WithKind("Eviction"), run: (*Server).evict},
	}, authResources())
})

func (s *Server) postBinding(req *request, body runtime.Object) (runtime.Object, error) {
	binding := &core.Binding{}
	if err := catalog.Scheme.Convert(body, binding, nil); err != nil {
		return nil, err
	}
	if req.resource == nil {
		req.resource, req.subresource, req.name = s.byKind(podKind.WithVersion("")), "binding", binding.Name
	}
	return createdStatus(), s.bind(req, binding)
}
