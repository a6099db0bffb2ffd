package controller

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/store"
)

// Failure is why the last pass of an object failed. It has what the object's conditions say only in words.
type Failure struct {
	Message string `json:"message"`
	// Missing is set if the simulator could not get an input, so that it is unknown whether the real Flux would fail.
	// Input names that input.
	Missing fetch.MissingReason `json:"missing,omitempty"`
	Input   string              `json:"input,omitempty"`
	// Reason is empty unless the cause is one that has a [Reason].
	Reason Reason `json:"reason,omitempty"`
	// File and Line locate the error in the artifact, if they are known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Absent is the Secret, ConfigMap or source that does not exist, if that is the cause.
	Absent apiserver.Ref `json:"absent,omitzero"`
}

// Reason is a common cause of a [Failure].
type Reason string

// The causes.
const (
	// RevisionNotFound means that a repository does not have the branch, tag, commit or version.
	RevisionNotFound Reason = "RevisionNotFound"
	// PathNotFound means that an artifact does not have a file or folder.
	PathNotFound Reason = "PathNotFound"
)

func reasonOf(err error) Reason {
	notInRepository := []fetch.Failure{fetch.UnknownRevision, fetch.ChartNotInIndex, fetch.NoMatchingVersion}
	if fetchErr, ok := errors.AsType[*fetch.Error](err); ok && slices.Contains(notInRepository, fetchErr.Failure) {
		return RevisionNotFound
	}
	if errors.Is(err, fs.ErrNotExist) {
		return PathNotFound
	}
	return ""
}

// FailureOf describes an error. It returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	failure := &Failure{Message: err.Error(), Reason: reasonOf(err)}
	if missing := fetch.AsMissing(err); missing != nil {
		failure.Missing, failure.Input = missing.Reason, missing.Input
	}
	if located, ok := errors.AsType[*render.Error](err); ok {
		failure.File, failure.Line = located.File, located.Line
	}
	if notFound, ok := errors.AsType[*NotFoundError](err); ok {
		failure.Absent = notFound.Ref
	}
	return failure
}

// Fail keeps an error as the cause of the pass's failure. A pass that does not call it clears the previous cause.
func (p *Pass[T, S]) Fail(err error) { p.failure = FailureOf(err) }

// Failure returns why the last pass of an object failed, or false if it did not.
func (e *Env) Failure(ref apiserver.Ref) (Failure, bool) { return e.failures().Get("", ref.String()) }

func (e *Env) failures() store.Records[Failure] {
	return store.RecordsIn[Failure](e.Store, "flux/failures")
}

func (e *Env) lastFailure(ref apiserver.Ref) *Failure {
	if failure, ok := e.Failure(ref); ok {
		return &failure
	}
	return nil
}

func (e *Env) setFailure(ref apiserver.Ref, failure *Failure) {
	switch old, failed := e.Failure(ref); {
	case failure == nil && failed:
		e.failures().Delete("", ref.String())
	case failure != nil && *failure != old:
		e.failures().Put("", ref.String(), *failure)
	}
}
