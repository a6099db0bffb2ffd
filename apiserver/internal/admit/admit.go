// Package admit is the admission chain: the plugins of a default kube-apiserver, admission policies,
// webhooks, and policy engines that run in process.
//
// It uses Kubernetes' own plugins wherever they can run without informers, goroutines or the wall clock. The
// plugins read the store directly, so a new policy applies from the very next write.
package admit

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Objects reads stored objects. They are shared, and in their storage versions.
type Objects interface {
	// Get returns an object, or nil.
	Get(kind schema.GroupKind, namespace, name string) runtime.Object
	// List returns the objects of a kind, sorted by name. An empty namespace means all namespaces.
	List(kind schema.GroupKind, namespace string) []runtime.Object
}

// Cluster is what admission needs from the server. Its methods are called with the world lock held.
type Cluster interface {
	Objects
	// Count returns the number of objects of a kind, in all namespaces.
	Count(kind schema.GroupKind) int
	// RulesVersion changes whenever a webhook, an admission policy or a CRD may have. A CRD can turn a policy engine on,
	// which then acts in place of its webhooks.
	RulesVersion() uint64
	// Scope reports whether a kind is served and, if so, whether it is namespaced.
	Scope(kind schema.GroupVersionKind) (namespaced, served bool)
	// TypeConverter returns the server-side apply schema of a kind, or nil.
	TypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter
	// UpdateQuotaStatus stores the new status of a ResourceQuota.
	UpdateQuotaStatus(quota *corev1.ResourceQuota) error
	// Now returns the virtual time.
	Now() time.Time
	// NameSuffix returns five characters for the end of a generated name, derived from the seed.
	NameSuffix(purpose, subject string) string
	// Unlocked releases the world lock while work runs.
	Unlocked(work func())
	// Notice reports that a cluster-scoped object relies on something that is not simulated.
	Notice(kind schema.GroupKind, name, text string)
}

// Config holds a Chain's dependencies and settings.
type Config struct {
	Cluster Cluster
	// Authorizer backs the authorizer variable in CEL expressions.
	Authorizer authorizer.UnconditionalAuthorizer
	// CallWebhooks allows calls to webhooks that have a loopback URL.
	CallWebhooks bool
	// InProcess runs the policy engines that run in process, after the webhooks and before ResourceQuota.
	InProcess InProcessEngine
}

// get returns a stored object as a *T, or nil.
func get[T any](objects Objects, kind schema.GroupKind, namespace, name string) *T {
	object, _ := any(objects.Get(kind, namespace, name)).(*T)
	return object
}

// list returns the stored objects of a kind as []*T.
func list[T any](objects Objects, kind schema.GroupKind, namespace string) []*T {
	var typed []*T
	for _, object := range objects.List(kind, namespace) {
		typed = append(typed, any(object).(*T))
	}
	return typed
}
