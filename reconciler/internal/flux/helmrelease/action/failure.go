package action

import (
	"errors"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Step says which part of a HelmRelease's pass failed.
type Step string

// The steps before any action.
const (
	StepSpec         Step = "Spec"         // an expression is invalid, or the controller's flags forbid the source
	StepDependencies Step = "Dependencies" // dependsOn
	StepSource       Step = "Source"       // the HelmChart or OCIRepository is absent or has no usable chart
	StepValues       Step = "Values"       // valuesFrom
	StepCluster      Step = "Cluster"      // kubeConfig
	StepDrift        Step = "Drift"        // the comparison with the live objects
)

// The steps of an action.
const (
	StepStorage   Step = "Storage" // the Secrets that hold the release
	StepCRDs      Step = "CRDs"
	StepRender    Step = "Render"
	StepBuild     Step = "Build"     // a manifest has an unknown kind or malformed metadata
	StepOwnership Step = "Ownership" // an object exists, and cannot be read or may not be adopted
	StepHook      Step = "Hook"
	StepApply     Step = "Apply"
	StepWait      Step = "Wait"
	StepDelete    Step = "Delete"
)

// Failure is an error as plain data, so that it can be stored and read without parsing its message.
type Failure struct {
	// Action is empty for a failure before any action.
	Action Kind `json:"action,omitempty"`
	Step   Step `json:"step"`
	// Event is set for a hook.
	Event   release.HookEvent `json:"event,omitempty"`
	Message string            `json:"message"`
	Objects []FailedObject    `json:"objects,omitempty"`
	// TimedOut is true if a wait reached its timeout.
	TimedOut bool `json:"timedOut,omitempty"`
	// Render is set if the chart could not be rendered.
	Render *render.Error `json:"render,omitempty"`
}

// FailedObject is an object that was refused, could not be read, or did not become ready.
type FailedObject struct {
	Ref        apiserver.Ref `json:"ref"`
	APIVersion string        `json:"apiVersion,omitempty"`
	// Status is the API server's answer, if that was an error.
	Status *metav1.Status `json:"status,omitempty"`
	// UnknownKind is true if the cluster does not serve the kind in that version.
	UnknownKind bool `json:"unknownKind,omitempty"`
	// Health is the object's last status, if it was waited for.
	Health health.Status `json:"health,omitempty"`
	// ValuesKey is the key that was to be read from a ConfigMap or Secret of valuesFrom.
	ValuesKey string `json:"valuesKey,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// Unwrap returns the error of the render, if there is one.
func (f *Failure) Unwrap() error {
	if f.Render == nil {
		return nil
	}
	return f.Render
}

// Describe converts an error to a Failure. An error that is one already keeps its own step.
func Describe(step Step, err error) *Failure {
	failure := &Failure{Step: step, Message: err.Error()}
	failure.collect(err)
	return failure
}

// collect adds the details from the tree of errors that err wraps.
func (f *Failure) collect(err error) {
	switch err := err.(type) { //nolint:errorlint // this is the walk over the wrapped errors
	case *Failure:
		f.Step, f.Render, f.TimedOut, f.Objects = err.Step, err.Render, err.TimedOut, append(f.Objects, err.Objects...)
	case *render.Error:
		f.Render = err
	case *health.Error:
		f.TimedOut = err.TimedOut
		for _, object := range err.Objects {
			f.Objects = append(f.Objects, FailedObject{Ref: object.Ref, Health: object.Status})
		}
	case *objectError:
		f.Objects = append(f.Objects, err.object)
	case interface{ Unwrap() error }:
		f.collect(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, cause := range err.Unwrap() {
			f.collect(cause)
		}
	}
}

type objectError struct {
	error
	object FailedObject
}

func (e *objectError) Unwrap() error { return e.error }

// About marks an error as concerning an object, for [Describe]. It returns nil for a nil error.
func About(object FailedObject, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		object.Status = &refusal.ErrStatus
	}
	object.UnknownKind = meta.IsNoMatchError(err)
	return &objectError{err, object}
}

// reworded returns a failure with the details of a cause, and with a message of its own.
func reworded(step Step, cause error, message string) *Failure {
	failure := Describe(step, cause)
	failure.Message = message
	return failure
}

// joinedErrors is like [errors.Join], with a separator of its own.
type joinedErrors struct {
	causes    []error
	separator string
}

func join(causes []error, separator string) error {
	if len(causes) == 0 {
		return nil
	}
	return joinedErrors{causes, separator}
}

func (e joinedErrors) Unwrap() []error { return e.causes }

func (e joinedErrors) Error() string {
	messages := make([]string, len(e.causes))
	for i, cause := range e.causes {
		messages[i] = cause.Error()
	}
	return strings.Join(messages, e.separator)
}
