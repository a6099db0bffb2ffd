package flux

import (
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/kustomization"
)

type (
	// Kustomizations tells what Kustomizations would apply, why they have failed and what they are waiting for.
	Kustomizations = kustomization.Controller
	// DesiredKustomization is what the next pass of a Kustomization would apply.
	DesiredKustomization = kustomization.Desired
	// KustomizationObject is one object of a [DesiredKustomization].
	KustomizationObject = kustomization.Object
	// KustomizationState has a Kustomization's last failure, and what it is waiting for.
	KustomizationState = kustomization.State
	// KustomizationFailure is why a pass of a Kustomization failed.
	KustomizationFailure = kustomization.Failure
	// KustomizationStep is a part of a Kustomization's pass.
	KustomizationStep = kustomization.Step
	// Cause classifies a [KustomizationFailure].
	Cause = kustomization.Cause

	// Health is the health of one object.
	Health = health.Result
	// HealthStatus is the status in a [Health].
	HealthStatus = health.Status
)

// The steps of a Kustomization's pass, in their order.
const (
	StepCompileExpressions = kustomization.CompileExpressions
	StepGetSource          = kustomization.GetSource
	StepCheckDependencies  = kustomization.CheckDependencies
	StepFetch              = kustomization.Fetch
	StepConnect            = kustomization.Connect
	StepBuild              = kustomization.Build
	StepApply              = kustomization.Apply
	StepPrune              = kustomization.Prune
	StepCheckHealth        = kustomization.CheckHealth
)

// The causes of a [KustomizationFailure].
const (
	CauseInvalidExpression  = kustomization.InvalidExpression
	CauseForbiddenByFlags   = kustomization.ForbiddenByFlags
	CauseSourceNotFound     = kustomization.SourceNotFound
	CauseNoArtifact         = kustomization.NoArtifact
	CauseDependencyNotFound = kustomization.DependencyNotFound
	CauseDependencyNotReady = kustomization.DependencyNotReady
	CausePathNotFound       = kustomization.PathNotFound
	CauseMissingObject      = kustomization.MissingObject
	CauseMissingInput       = kustomization.MissingInput
	CauseUnsetVariable      = kustomization.UnsetVariable
	CauseCiphertext         = kustomization.Ciphertext
	CauseUnknownKind        = kustomization.UnknownKind
	CauseNoNamespace        = kustomization.NoNamespace
	CauseNamespaceNotFound  = kustomization.NamespaceNotFound
	CauseRefused            = kustomization.Refused
	CauseUnhealthy          = kustomization.Unhealthy
	CauseTimedOut           = kustomization.TimedOut
	CauseInvalid            = kustomization.Invalid
)

// The statuses of an object's [Health].
const (
	HealthCurrent     = health.Current
	HealthInProgress  = health.InProgress
	HealthFailed      = health.Failed
	HealthTerminating = health.Terminating
	HealthNotFound    = health.NotFound
	HealthUnknown     = health.Unknown
)

// Kustomizations returns the controller of Kustomizations.
func (f *Flux) Kustomizations() *Kustomizations { return f.kustomizations }
