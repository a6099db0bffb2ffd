package kustomization

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/dependency"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
)

// Cause classifies a [Failure].
type Cause string

// The causes. The comments say which fields of the failure have the details.
const (
	InvalidExpression Cause = "InvalidExpression"
	// ForbiddenByFlags is a spec that the arguments of kustomize-controller do not allow.
	ForbiddenByFlags   Cause = "ForbiddenByFlags"
	SourceNotFound     Cause = "SourceNotFound"     // Object
	NoArtifact         Cause = "NoArtifact"         // Object
	DependencyNotFound Cause = "DependencyNotFound" // Object
	DependencyNotReady Cause = "DependencyNotReady" // Object
	PathNotFound       Cause = "PathNotFound"
	// MissingObject is a Secret or a ConfigMap for substituteFrom, decryption or kubeConfig.
	MissingObject Cause = "MissingObject" // Absent
	// MissingInput is something that the simulator could not get, so it is unknown whether Flux would fail.
	MissingInput  Cause = "MissingInput"  // Missing, Input
	UnsetVariable Cause = "UnsetVariable" // UnsetVariables, and the first Object that uses one
	// Ciphertext is an encrypted Secret in a Kustomization without decryption.
	Ciphertext  Cause = "Ciphertext"  // Object
	UnknownKind Cause = "UnknownKind" // Object, APIVersion
	// NoNamespace is a manifest of a namespaced kind that names no namespace.
	NoNamespace       Cause = "NoNamespace"       // Object
	NamespaceNotFound Cause = "NamespaceNotFound" // Object, Absent
	Refused           Cause = "Refused"           // Object, Status
	Unhealthy         Cause = "Unhealthy"         // Unhealthy
	TimedOut          Cause = "TimedOut"          // Unhealthy
	// Invalid is any other error in the repository or the spec. The step says where.
	Invalid Cause = "Invalid"
)

// Failure is why a pass failed.
type Failure struct {
	controller.Failure
	Step     Step   `json:"step"`
	Cause    Cause  `json:"cause"`
	Revision string `json:"revision,omitempty"`
	// Object is the manifest, source or dependency that the failure is about.
	Object     apiserver.Ref `json:"object,omitzero"`
	APIVersion string        `json:"apiVersion,omitempty"`
	// UnsetVariables has every variable of the build that has neither a value nor a default, sorted.
	UnsetVariables []string `json:"unsetVariables,omitempty"`
	// Status is the API server's answer.
	Status    *metav1.Status  `json:"status,omitempty"`
	Unhealthy []health.Result `json:"unhealthy,omitempty"`
}

// causeError adds to an error what its type does not say.
type causeError struct {
	error
	cause      Cause
	object     apiserver.Ref
	apiVersion string
	file       string
	line       int
	unset      []string
}

func (e *causeError) Unwrap() error { return e.error }

// errorIn attributes an error to a manifest.
func errorIn(m ssa.Manifest, cause Cause, err error) *causeError {
	return &causeError{error: err, cause: cause, object: m.Ref, apiVersion: m.Object.GetAPIVersion(), file: m.File, line: m.Line}
}

func newFailure(step Step, err error) *Failure {
	f := &Failure{Failure: *controller.FailureOf(err), Step: step, Cause: Invalid}
	if refused, ok := errors.AsType[*ssa.DryRunError](err); ok {
		f.describeRequest(refused.Object, refused.Cause)
	} else if refused, ok := errors.AsType[*ssa.ObjectError](err); ok {
		f.describeRequest(refused.Object, refused.Cause)
	} else if unhealthy, ok := errors.AsType[*health.Error](err); ok {
		if f.Cause, f.Unhealthy = Unhealthy, unhealthy.Objects; unhealthy.TimedOut {
			f.Cause = TimedOut
		}
	} else if unmet, ok := errors.AsType[*dependency.Error](err); ok {
		if f.Cause, f.Object = DependencyNotReady, unmet.Dependency; unmet.Problem == dependency.NotFound {
			f.Cause = DependencyNotFound
		}
	} else if f.Missing != "" {
		f.Cause = MissingInput
	} else if f.Absent.Kind != "" {
		f.Cause = MissingObject
	}
	if known, ok := errors.AsType[*causeError](err); ok {
		f.Cause, f.Object, f.APIVersion, f.UnsetVariables = known.cause, known.object, known.apiVersion, known.unset
		f.File, f.Line = known.file, known.line
	}
	return f
}

// describeRequest classifies the error of a request for an object.
func (f *Failure) describeRequest(object apiserver.Ref, err error) {
	f.Cause, f.Object = Refused, object
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		f.Status = ptr.To(answer.Status())
	}
	switch {
	case apimeta.IsNoMatchError(err):
		f.Cause = UnknownKind
	case !apierrors.IsNotFound(err):
	case object.Namespace == "":
		f.Cause = NoNamespace
	case f.Status != nil && f.Status.Details != nil && f.Status.Details.Kind == "namespaces":
		f.Cause, f.Absent = NamespaceNotFound, apiserver.Ref{Kind: "Namespace", Name: object.Namespace}
	}
}
