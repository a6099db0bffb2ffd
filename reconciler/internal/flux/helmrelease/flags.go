package helmrelease

import (
	"cmp"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// This file has the effects of helm-controller's arguments.

func flagsOf(env *controller.Env) controller.Flags { return env.Flags(controller.HelmController) }

// get returns a copy of a stored HelmRelease, with the defaults that the flags give it.
func (c *Controller) get(ref apiserver.Ref) (*helmv2.HelmRelease, error) {
	hr, err := controller.Get[*helmv2.HelmRelease](c.env, ref)
	if err != nil {
		return nil, err
	}
	hr = hr.DeepCopy()
	setDefaults(&hr.Spec, flagsOf(c.env))
	return hr, nil
}

// setDefaults fills in the fields whose default depends on a flag. The spec is a copy, and is never stored.
func setDefaults(spec *helmv2.HelmReleaseSpec, flags controller.Flags) {
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, flags.DefaultServiceAccount)
	if flags.Gates[controller.UseHelm3Defaults] {
		spec.Install = cmp.Or(spec.Install, &helmv2.Install{})
		spec.Install.ServerSideApply = cmp.Or(spec.Install.ServerSideApply, new(false))
		spec.WaitStrategy = cmp.Or(spec.WaitStrategy, &helmv2.WaitStrategy{Name: helmv2.WaitStrategyLegacy})
		spec.PostRenderStrategy = cmp.Or(spec.PostRenderStrategy, helmv2.PostRenderStrategyNoHooks)
	}
	if flags.Gates[controller.DefaultToRetryOnFailure] {
		retry := string(helmv2.ActionStrategyRetryOnFailure)
		spec.Install, spec.Upgrade = cmp.Or(spec.Install, &helmv2.Install{}), cmp.Or(spec.Upgrade, &helmv2.Upgrade{})
		spec.Install.Strategy = cmp.Or(spec.Install.Strategy, &helmv2.InstallStrategy{Name: retry})
		spec.Upgrade.Strategy = cmp.Or(spec.Upgrade.Strategy, &helmv2.UpgradeStrategy{Name: retry})
	}
}

// checkAccess returns an error if the flags keep a HelmRelease from using its source.
func checkAccess(hr *helmv2.HelmRelease, flags controller.Flags) error {
	if source := sourceOf(hr); flags.NoCrossNamespaceRefs && source.Namespace != hr.Namespace {
		return fmt.Errorf("cross-namespace references are not allowed: cannot access %s %s/%s", source.Kind, source.Namespace, source.Name)
	}
	return nil
}
