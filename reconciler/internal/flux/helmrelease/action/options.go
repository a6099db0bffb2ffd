package action

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// options are the settings that several actions have, each in its own part of the spec.
type options struct {
	timeout                                       time.Duration
	disableHooks, disableWait, disableWaitForJobs bool
	// legacyWait waits as Helm 3 did.
	legacyWait bool
	serverSide helmv2.ServerSideApplyMode
	// force replaces objects instead of patching them. It has no effect with server-side apply.
	force, cleanupOnFail, disableTakeOwnership bool
	crds                                       helmv2.CRDsPolicy
}

func optionsOf(kind Kind, hr *helmv2.HelmRelease) options {
	var o options
	switch kind {
	case Install:
		spec := hr.GetInstall()
		o = options{
			timeout: spec.GetTimeout(hr.GetTimeout()).Duration, serverSide: helmv2.ServerSideApplyEnabled, crds: spec.CRDs,
			disableHooks: spec.DisableHooks, disableWait: spec.DisableWait, disableWaitForJobs: spec.DisableWaitForJobs, disableTakeOwnership: spec.DisableTakeOwnership,
		}
		if spec.ServerSideApply != nil && !*spec.ServerSideApply {
			o.serverSide = helmv2.ServerSideApplyDisabled
		}
	case Upgrade:
		spec := hr.GetUpgrade()
		o = options{
			timeout: spec.GetTimeout(hr.GetTimeout()).Duration, serverSide: spec.ServerSideApply, crds: spec.CRDs, force: spec.Force, cleanupOnFail: spec.CleanupOnFail,
			disableHooks: spec.DisableHooks, disableWait: spec.DisableWait, disableWaitForJobs: spec.DisableWaitForJobs, disableTakeOwnership: spec.DisableTakeOwnership,
		}
	case Rollback:
		spec := hr.GetRollback()
		o = options{
			timeout: spec.GetTimeout(hr.GetTimeout()).Duration, serverSide: spec.ServerSideApply, force: spec.Force, cleanupOnFail: spec.CleanupOnFail,
			disableHooks: spec.DisableHooks, disableWait: spec.DisableWait, disableWaitForJobs: spec.DisableWaitForJobs,
		}
	case Uninstall:
		spec := hr.GetUninstall()
		o = options{timeout: spec.GetTimeout(hr.GetTimeout()).Duration, disableHooks: spec.DisableHooks, disableWait: spec.DisableWait}
	case Test:
		return options{timeout: hr.GetTest().GetTimeout(hr.GetTimeout()).Duration}
	}
	o.legacyWait = hr.GetWaitStrategy() == helmv2.WaitStrategyLegacy && !o.disableWait
	return o
}

// Timeout returns how long each wait of an action may take.
func Timeout(kind Kind, hr *helmv2.HelmRelease) time.Duration { return optionsOf(kind, hr).timeout }

// appliesServerSide decides how objects are applied. By default that is as for an earlier revision.
func (o options) appliesServerSide(earlier storage.Release) bool {
	switch o.serverSide {
	case helmv2.ServerSideApplyEnabled:
		return true
	case helmv2.ServerSideApplyDisabled:
		return false
	default:
		return earlier.ApplyMethod == release.ApplyMethodServerSideApply
	}
}
