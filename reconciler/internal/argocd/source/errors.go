package source

import (
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// AsMissing returns the missing input that caused an error of this package. It returns nil if the source itself is broken.
func AsMissing(err error) *fetch.MissingError { return fetch.AsMissing(err) }

// Error is the failure of one of an app's sources. Its text is what follows "Failed to load target state: " in Argo
// CD's ComparisonError.
type Error struct {
	Source int    // the index of the source
	File   string // relative to the repository's root; empty if unknown
	Line   int    // 0 if unknown
	// Reads is what the failed source and the sources before it had read. Later sources are not rendered. It is
	// empty if the failure came before any file was opened, as with an unknown revision.
	Reads   []Reads
	Err     error
	message string
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.Err }

// NewError attributes an error to the source at an index, out of count sources, in Argo CD's words.
func NewError(index, count int, err error) *Error {
	e, code := &Error{Source: index, Err: err}, "Unknown"
	if inner, ok := errors.AsType[*manifestError](err); ok {
		e.File, e.Line = inner.file, inner.line
		if inner.failedPrecondition {
			code = "FailedPrecondition"
		}
	}
	e.message = fmt.Sprintf("failed to generate manifest for source %d of %d: rpc error: code = %s desc = %v", index+1, count, code, err)
	return e
}

// newUnmarshalError reports an object that Argo CD's repo server accepts and its application controller cannot decode.
func newUnmarshalError(index, count int, m render.Manifest, err error) *Error {
	message := fmt.Sprintf("failed to unmarshal manifests for source %d of %d: %v", index+1, count, err)
	if m.File != "" {
		message += fmt.Sprintf(" (%s)", m.File)
	}
	return &Error{Source: index, File: m.File, Line: m.Line, Err: err, message: message}
}

// manifestError is a failure to generate manifests, in the repo server's words and with its location if known.
type manifestError struct {
	message string
	file    string
	line    int
	// failedPrecondition is true if Argo CD reports the error with the gRPC code FailedPrecondition.
	failedPrecondition bool
	cause              error
}

func (e *manifestError) Error() string { return e.message }
func (e *manifestError) Unwrap() error { return e.cause }

// cachedSource is what Argo CD's errors show in place of the directory that a repository is checked out in.
const cachedSource = "<path to cached source>"

// invalidManifestPrefix comes before the parser's message for a document that is not a Kubernetes object.
const invalidManifestPrefix = "failed to unmarshal manifest: "

// rewordRenderError gives a renderer's error the message that word returns for it. It returns nil for nil.
func rewordRenderError(err error, word func(*render.Error) string) error {
	typed, ok := errors.AsType[*render.Error](err)
	if !ok {
		return err
	}
	if typed.Failure == render.LimitExceeded || typed.Failure == render.Unfinished {
		return err // Argo CD has no words for these
	}
	return &manifestError{message: word(typed), file: typed.File, line: typed.Line, cause: err}
}
