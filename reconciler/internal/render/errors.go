package render

import "github.com/gitopsim/gitopsim/reconciler/internal/fetch"

// Failure classifies an [Error].
type Failure string

// Failures of any renderer.
const (
	// InvalidManifest is a YAML or JSON document that is not a Kubernetes object. For a chart, Subject is Helm's name
	// for the template that produced the document.
	InvalidManifest Failure = "InvalidManifest"
	// InvalidList is a List with an item that is not an object.
	InvalidList Failure = "InvalidList"
	// LimitExceeded is a render that was stopped at a limit on time, memory, stack or output, or that crashed.
	LimitExceeded Failure = "LimitExceeded"
	// Unfinished is a render that ended through no fault of its source, as when its worker process is killed.
	Unfinished Failure = "Unfinished"
)

// Failures of the directory renderer.
const (
	ListFailed           Failure = "ListFailed"
	FileUnreadable       Failure = "FileUnreadable"
	FilesTooLarge        Failure = "FilesTooLarge"
	InvalidJSON          Failure = "InvalidJSON"
	MultipleJSONValues   Failure = "MultipleJSONValues"
	JsonnetFailed        Failure = "JsonnetFailed"
	JsonnetLibOutside    Failure = "JsonnetLibOutside" // Subject is the library's path
	JsonnetOutputInvalid Failure = "JsonnetOutputInvalid"
)

// Failures of the Helm renderer.
const (
	// DependencyBuildFailed is what helm dependency build would fail with.
	DependencyBuildFailed Failure = "DependencyBuildFailed"
	// InvalidValues is a values file or a parameter that cannot be parsed.
	InvalidValues Failure = "InvalidValues"
	// TemplateFailed is what helm template would fail with.
	TemplateFailed Failure = "TemplateFailed"
	// PostRenderFailed is a post-renderer that cannot process the output of a chart's templates.
	PostRenderFailed Failure = "PostRenderFailed"
)

// Failures of the Kustomize renderer.
const (
	// BuildFailed is any failure of kustomize build that is not listed below.
	BuildFailed Failure = "BuildFailed"
	// GenerateFailed is a top kustomization that cannot be generated, or into which an overlay cannot be written.
	GenerateFailed Failure = "GenerateFailed"
	// HelmDisabled is a kustomization with charts, in a build that does not enable Helm.
	HelmDisabled Failure = "HelmDisabled"
	// PluginsDisabled is a kustomization with an external plugin, in a build that does not enable plugins.
	PluginsDisabled Failure = "PluginsDisabled"
	// LoadRestricted is a kustomization that reads a file outside its directory, in a build that does not allow that.
	LoadRestricted Failure = "LoadRestricted"
	// EditFailed is a failure of kustomize edit, whose arguments are in Subject.
	EditFailed Failure = "EditFailed"
	// PatchesNotAdded is a kustomization to which the patches of the edits cannot be added.
	PatchesNotAdded Failure = "PatchesNotAdded"
	// InvalidReplicaCount is an edit whose replica count, given in Subject, is not an integer.
	InvalidReplicaCount Failure = "InvalidReplicaCount"
)

// Error is a failed render. It is plain data and holds no other error, so it can be serialised.
type Error struct {
	Failure Failure
	// Message is the text of the cause, usually in the words of Helm, Kustomize or a parser.
	Message string
	// Subject is a detail that some failures have. Their comments say what it is.
	Subject string
	// File is relative to the root of the rendered tree. It is empty, and Line is 0, if unknown.
	File string
	Line int
	// MissingReason and MissingInput are set if the cause is a [fetch.MissingError].
	MissingReason fetch.MissingReason
	MissingInput  string
	// AbsentAPIs is as in a [Result], for the templates that were run before the failure.
	AbsentAPIs []string `json:",omitempty"`
}

// NewError returns an error with the text of its cause. If the cause is a missing input, so is the new error.
func NewError(failure Failure, cause error) *Error {
	e := &Error{Failure: failure, Message: cause.Error()}
	if missing := fetch.AsMissing(cause); missing != nil {
		e.MissingReason, e.MissingInput = missing.Reason, missing.Input
	}
	return e
}

// At sets the error's location, and returns the error.
func (e *Error) At(file string, line int) *Error {
	e.File, e.Line = file, line
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the missing input, if there is one, so that [fetch.AsMissing] finds it.
func (e *Error) Unwrap() error {
	if e.MissingReason == "" {
		return nil
	}
	return fetch.Missingf(e.MissingReason, e.MissingInput, "%s", e.Message)
}
