// Package admit is the admission chain: what a default kube-apiserver changes
// in a write, or refuses it for, besides validation.
//
// Kubernetes' own plugins do the work wherever they can be driven without
// informers, goroutines or the wall clock. They read the store directly, so a
// policy applies from the very next write.
package admit

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
)

// Objects reads what is stored: shared objects, in their storage versions.
type Objects interface {
	// Get returns an object, or nil.
	Get(kind schema.GroupKind, namespace, name string) runtime.Object
	// List returns a kind's objects in one namespace, or in all, in order of name.
	List(kind schema.GroupKind, namespace string) []runtime.Object
}

// Cluster is all that admission needs of the server. It is called holding the turn.
type Cluster interface {
	Objects
	// Scope says whether a kind is served and, if so, whether it is namespaced.
	Scope(kind schema.GroupVersionKind) (namespaced, served bool)
	// Types returns the schema by which a kind's fields merge, or nil.
	Types(kind schema.GroupVersionKind) managedfields.TypeConverter
	// Charge stores a quota's new status.
	Charge(quota *corev1.ResourceQuota) error
	// Now is the virtual time.
	Now() time.Time
	// Suffix draws from the seed the five characters that end a generated name.
	Suffix(purpose, subject string) string
	// Unlocked gives up the turn while work runs.
	Unlocked(work func())
	// Notice says that a cluster-scoped object relies on something that is not modelled.
	Notice(kind schema.GroupKind, name, text string)
}

// Config is what a Chain is made of.
type Config struct {
	Cluster Cluster
	// Authorizer answers the authorizer variable of CEL expressions.
	Authorizer authorizer.UnconditionalAuthorizer
	// CallWebhooks lets webhooks that have a loopback URL be called.
	CallWebhooks bool
}

// Chain mutates and then validates writes of internal-version objects.
// Warnings go to the recorder of k8s.io/apiserver/pkg/warning in the context.
type Chain interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// New returns the chain, with its plugins in kube-apiserver's order.
func New(config Config) Chain {
	cluster := config.Cluster
	return reinvoking{admission.NewChainHandler(
		newNamespaceLifecycle(cluster),
		newLimitRanges(cluster),
		newServiceAccounts(cluster),
		newPodSecurity(cluster),
		upstream(priority.Register, cluster),
		upstream(defaulttolerationseconds.Register, cluster),
		upstream(setdefault.Register, cluster),
		upstream(storageobjectinuseprotection.Register, cluster),
		upstream(resize.Register, cluster),
		upstream(runtimeclass.Register, cluster),
		upstream(defaultingressclass.Register, cluster),
		newStandInCheck(),
		newPolicies(config),
		newWebhooks(config),
		newQuotas(cluster),
	)}
}

// reinvoking shows every plugin the object once more if a policy or webhook
// changed it, so that an injected container gets its token and limits too.
type reinvoking struct{ Chain }

func (r reinvoking) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if err := r.Chain.Admit(ctx, a, o); err != nil {
		return err
	}
	if again := a.GetReinvocationContext(); again.ShouldReinvoke() {
		again.SetIsReinvoke()
		return r.Chain.Admit(ctx, a, o)
	}
	return nil
}

// get returns a stored object as its own type, or nil.
func get[T any](objects Objects, kind schema.GroupKind, namespace, name string) *T {
	object, _ := any(objects.Get(kind, namespace, name)).(*T)
	return object
}

// list returns stored objects as their own type.
func list[T any](objects Objects, kind schema.GroupKind, namespace string) []*T {
	var typed []*T
	for _, object := range objects.List(kind, namespace) {
		typed = append(typed, any(object).(*T))
	}
	return typed
}
