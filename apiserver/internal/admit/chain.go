package admit

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
)

// Chain mutates and then validates writes of objects in the internal version. It sends warnings to the
// k8s.io/apiserver/pkg/warning recorder in the context. Callers of its methods must hold the world lock.
type Chain struct {
	cluster Cluster
	plugins plugin
	engines []Engine
}

// plugin takes part in both phases of admission.
type plugin interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// New returns the chain, with its plugins in kube-apiserver's order.
func New(config Config) *Chain {
	cluster := config.Cluster
	plugins := []admission.Interface{
		newNamespaceLifecycle(cluster),
		newLimitRanges(cluster),
		newServiceAccounts(cluster),
		newPodSecurity(cluster),
		upstreamPlugin(priority.Register, cluster),
		upstreamPlugin(defaulttolerationseconds.Register, cluster),
		upstreamPlugin(setdefault.Register, cluster),
		upstreamPlugin(storageobjectinuseprotection.Register, cluster),
		upstreamPlugin(resize.Register, cluster),
		upstreamPlugin(runtimeclass.Register, cluster),
		upstreamPlugin(defaultingressclass.Register, cluster),
		newStandInCheck(),
	}
	engines := []Engine{newPolicies(config), newWebhooks(config), config.InProcess}
	for _, engine := range engines {
		plugins = append(plugins, enginePlugin{engine})
	}
	return &Chain{cluster: cluster, plugins: admission.NewChainHandler(append(plugins, newQuotas(cluster))...), engines: engines}
}

// Admit runs the mutating phase. If an engine changes the object, every plugin runs a second time, so that an
// injected container also gets its token volume and default limits.
func (c *Chain) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if err := c.plugins.Admit(ctx, a, o); err != nil {
		return err
	}
	if again := a.GetReinvocationContext(); again.ShouldReinvoke() {
		again.SetIsReinvoke()
		return c.plugins.Admit(ctx, a, o)
	}
	return nil
}

// Validate runs the validating phase.
func (c *Chain) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return c.plugins.Validate(ctx, a, o)
}

// MayMutate reports whether any [Engine] could change a write to a target now. A fast path that lets admission see memory
// shared with stored objects must ask first.
//
// The other plugins do not count. They change only built-in kinds, such as pods and volume claims.
func (c *Chain) MayMutate(target Target) bool {
	return slices.ContainsFunc(c.engines, func(e Engine) bool { return e.Mutates(target) })
}

// MayObserve reports whether any [Engine] could see a write to a target, in either phase. A fast path that skips a write,
// or shows admission only part of an object, must ask first.
func (c *Chain) MayObserve(target Target) bool {
	return c.MayMutate(target) || slices.ContainsFunc(c.engines, func(e Engine) bool { return e.Validates(target) })
}

// MayObserveUpdate is like MayObserve, for an update of a stored object that leaves its labels unchanged.
func (c *Chain) MayObserveUpdate(target Target, stored metav1.Object) bool {
	return c.MayMutateUpdate(target, stored) || slices.ContainsFunc(c.engines, func(e Engine) bool {
		selecting, hasSelectors := e.(selectingEngine)
		return e.Validates(target) && (!hasSelectors || selecting.validatesUpdate(update{target, stored, c.cluster}))
	})
}

// MayMutateUpdate is like MayMutate, for an update of a stored object that leaves its labels unchanged.
func (c *Chain) MayMutateUpdate(target Target, stored metav1.Object) bool {
	return slices.ContainsFunc(c.engines, func(e Engine) bool {
		selecting, hasSelectors := e.(selectingEngine)
		return e.Mutates(target) && (!hasSelectors || selecting.mutatesUpdate(update{target, stored, c.cluster}))
	})
}
