package reconciler

import (
	"errors"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/generate"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// SourceError says why an Application's sources could not be fetched or rendered, or why an ApplicationSet's
// generators failed.
type SourceError struct {
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Missing says why an input could not be fetched. If it is set, the source itself may be correct.
	Missing MissingReason `json:"missing,omitempty"`
	// Reason is empty unless the cause is one that has a [SourceReason].
	Reason SourceReason `json:"reason,omitempty"`
	// BuildOption is the text that kustomize.buildOptions lacks, if that is the cause.
	BuildOption string `json:"buildOption,omitempty"`
}

// MissingReason says why an input is unavailable to the simulator.
type MissingReason string

// The reasons for a missing input.
const (
	MissingOffline         = MissingReason(fetch.Offline)
	MissingHostNotAllowed  = MissingReason(fetch.HostNotAllowed)
	MissingUnreachable     = MissingReason(fetch.Unreachable)
	MissingUnauthenticated = MissingReason(fetch.Unauthenticated)
	MissingPlugin          = MissingReason(fetch.Plugin)
	MissingNotModelled     = MissingReason(fetch.NotModelled)
)

// SourceReason is a common cause of a [SourceError].
type SourceReason string

// The causes.
const (
	// RevisionNotFound means that a git repository does not have the target revision.
	RevisionNotFound SourceReason = "RevisionNotFound"
	// PathNotFound means that a source's path does not exist at its revision.
	PathNotFound SourceReason = "PathNotFound"
	// AnswerNeeded means that a generator would call an outside service, and has no GeneratorAnswer.
	AnswerNeeded SourceReason = "AnswerNeeded"
)

// buildOptions has the build options that prevent each kind of failure.
var buildOptions = map[render.Failure]string{
	render.HelmDisabled:    "--enable-helm",
	render.PluginsDisabled: "--enable-alpha-plugins --enable-exec",
	render.LoadRestricted:  "--load-restrictor LoadRestrictionsNone",
}

// SourceErrorOf describes an error from fetching or rendering a source, or from [Reconciler.Generate]. It returns nil
// for a nil error.
func SourceErrorOf(err error) *SourceError {
	if err == nil {
		return nil
	}
	described := &SourceError{Message: err.Error(), Reason: sourceReason(err)}
	if located, ok := errors.AsType[*source.Error](err); ok {
		described.File, described.Line = located.File, located.Line
	}
	if missing := source.AsMissing(err); missing != nil {
		described.Missing = MissingReason(missing.Reason)
	}
	if failed, ok := errors.AsType[*render.Error](err); ok {
		described.BuildOption = buildOptions[failed.Failure]
	}
	return described
}

func sourceReason(err error) SourceReason {
	if _, ok := errors.AsType[*generate.MissingAnswerError](err); ok {
		return AnswerNeeded
	}
	if failed, ok := errors.AsType[*fetch.Error](err); ok && failed.Failure == fetch.UnknownRevision {
		return RevisionNotFound
	}
	if errors.Is(err, source.ErrPathNotFound) {
		return PathNotFound
	}
	return ""
}
