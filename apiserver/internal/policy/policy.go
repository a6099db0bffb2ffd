// Package policy holds what the policy engines that run in process share: their place in the admission chain, the
// request that they evaluate, their typed results, and the handle of their controllers.
//
// An engine keeps no state of its own. It is on while its CRDs are in the cluster, and it reads its policies from
// the store, so a restart, a fork and a rewind need nothing from it.
package policy

import (
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/objectref"
)

// Engine describes a policy engine to the API server.
type Engine struct {
	// Name is the name of the engine's add-on, such as "gatekeeper".
	Name string
	// InstalledBy lists kinds of the engine. The engine is on in a cluster that serves any of them.
	InstalledBy []schema.GroupKind
	// IsPolicy reports whether Load reads objects of a kind.
	IsPolicy func(schema.GroupKind) bool
	// Load returns the policies that a cluster has now. It is called again after a change to a CRD or, except for its
	// status, to an object that IsPolicy selects. It may read no other objects, and should compile through [Compiled].
	Load func(Cluster) Policies
	// OwnsWebhook reports whether a webhook is one that the real engine serves. While the engine is on, such a
	// webhook is not called.
	OwnsWebhook func(name string) bool
	// OwnsAdmissionPolicy, if set, reports whether the engine generates a ValidatingAdmissionPolicy from one of its
	// own policies. While the engine is on, it evaluates that policy, and the admission chain does not.
	OwnsAdmissionPolicy func(*registration.ValidatingAdmissionPolicy) bool
	// Reinvoke is true if the engine's mutating webhook has reinvocationPolicy IfNeeded.
	Reinvoke bool

	// Controller is the engine's controller.
	Controller ControllerSpec
}

// Target is what a write addresses: the kind of its object, its resource and its subresource.
type Target = admit.Target

// Policies is the compiled set of an engine's policies in one cluster.
type Policies interface {
	// MayMutate reports whether any rule could change a write to a target. If not, Mutate is not called, and the
	// server's fast paths stay on. The answer is cached until the next Load.
	MayMutate(Target) bool
	// MayValidate is like MayMutate, for Validate.
	MayValidate(Target) bool

	// Mutate is the engine's mutating webhook.
	Mutate(*Request) Response
	// Validate is the engine's validating webhook.
	Validate(*Request) Response
}

// Response is an engine's answer to a request. The zero value allows the request.
type Response struct {
	// Object is the mutated object, or nil if no rule changed it.
	Object map[string]any
	// Denial refuses the request. Use [Denied] to word it as the API server words a webhook's denial.
	Denial error
	// Warnings are sent to the client.
	Warnings []string
	// Results has an entry for each rule that the request failed, or that could not be evaluated.
	Results []Result
}

// Object is a stored object: a k8s.io/api type, or *unstructured.Unstructured for a custom resource. It is shared,
// and must not be changed.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Ref identifies an object, independently of its API version.
type Ref = objectref.Ref

// RefIn returns the Ref of the object with the given kind, namespace and name.
func RefIn(kind schema.GroupKind, namespace, name string) Ref {
	return objectref.In(kind, namespace, name)
}

// RefTo returns the Ref of an object. The object's kind must be set.
func RefTo(object Object) Ref { return objectref.To(object) }

// Resource is a kind in one of its served versions. It converts to and from apiserver.Resource.
type Resource struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Namespaced bool
	Custom     bool
	Scalable   bool
}

// Cluster is what an engine can read. Its methods are called with the world lock held.
type Cluster interface {
	// Get returns an object in its storage version, or nil.
	Get(Ref) Object
	// List returns the objects of a kind, sorted by namespace and name. An empty namespace means all namespaces.
	List(kind schema.GroupKind, namespace string) []Object
	// Content returns a copy of a stored object as the API serves it in apiVersion. An empty apiVersion means the
	// object's own version.
	Content(object Object, apiVersion string) (map[string]any, error)
	// Resource finds a served kind. An empty version means the preferred version.
	Resource(schema.GroupVersionKind) (Resource, bool)
	// Resources returns every served kind in each of its versions, with the preferred version first.
	Resources() []Resource
	// TypeConverter returns the server-side apply schema of a kind, or nil.
	TypeConverter(schema.GroupVersionKind) managedfields.TypeConverter
	// Authorizer answers from the cluster's RBAC objects.
	Authorizer() authorizer.UnconditionalAuthorizer
	// Now returns the virtual time.
	Now() time.Time
	// Rand returns a seeded random number. During admission, use [Request.Rand].
	Rand(purpose, subject string) uint64
	// Notice reports that an object relies on something that is not simulated.
	Notice(about Ref, text string)
}
