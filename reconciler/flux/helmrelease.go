package flux

import (
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
)

type (
	// HelmReleases tells what HelmReleases would apply, why they have failed and what they are waiting for.
	HelmReleases = helmrelease.Controller
	// DesiredRelease is what a HelmRelease's current chart and values render to.
	DesiredRelease = helmrelease.Desired
	// ReleaseObject is one object of a [DesiredRelease].
	ReleaseObject = helmrelease.Object
	// ReleaseWait is what an action of a HelmRelease is waiting for.
	ReleaseWait = helmrelease.Waiting
	// ReleaseFailure is why a HelmRelease is not ready.
	ReleaseFailure = helmrelease.Failure
	// FailedObject is an object that a [ReleaseFailure] concerns.
	FailedObject = helmrelease.FailedObject
	// ReleaseStep says which part of a HelmRelease's pass has failed.
	ReleaseStep = action.Step
)

// The steps at which a HelmRelease can fail.
const (
	ReleaseSpec         = action.StepSpec
	ReleaseDependencies = action.StepDependencies
	ReleaseSource       = action.StepSource
	ReleaseValues       = action.StepValues
	ReleaseCluster      = action.StepCluster
	ReleaseDrift        = action.StepDrift
	ReleaseStorage      = action.StepStorage
	ReleaseCRDs         = action.StepCRDs
	ReleaseRender       = action.StepRender
	ReleaseBuild        = action.StepBuild
	ReleaseOwnership    = action.StepOwnership
	ReleaseHook         = action.StepHook
	ReleaseApply        = action.StepApply
	ReleaseWaiting      = action.StepWait
	ReleaseDelete       = action.StepDelete
)

// HelmReleases returns the controller of HelmReleases.
func (f *Flux) HelmReleases() *HelmReleases { return f.helmReleases }
