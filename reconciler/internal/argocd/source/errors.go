package source

import (
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// MissingError says that an input could not be had, so that nothing is known
// about whether the source is sound.
type MissingError = remote.MissingError

// Reason is why an input is missing.
type Reason = remote.Reason

// The reasons.
const (
	Offline         = remote.Offline
	HostNotAllowed  = remote.HostNotAllowed
	Unreachable     = remote.Unreachable
	Unauthenticated = remote.Unauthenticated
	Plugin          = remote.Plugin
)

// Missing returns the missing input behind any error of this package, or nil if the source itself is broken.
func Missing(err error) *MissingError { return remote.AsMissing(err) }

// Error is the failure of one of an app's sources. Its text is what follows
// "Failed to load target state: " in Argo CD's ComparisonError.
type Error struct {
	Source  int    // counted from 0
	File    string // from the repository's root; empty if not known
	Line    int    // 0 if not known
	Err     error
	message string
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.Err }

// Blame makes an error of [Service.Refs] or [Resolve] that of an app's source, counted from 0.
func Blame(source, sources int, err error) *Error {
	blamed, code := &Error{Source: source, Err: err}, "Unknown"
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		blamed.File, blamed.Line = fault.File, fault.Line
		if fault.Precondition {
			code = "FailedPrecondition"
		}
	}
	blamed.message = fmt.Sprintf("failed to generate manifest for source %d of %d: rpc error: code = %s desc = %v", source+1, sources, code, err)
	return blamed
}

// blameObject is for what the repo server lets through and the controller cannot read.
func blameObject(source, sources int, m Manifest, err error) *Error {
	message := fmt.Sprintf("failed to unmarshal manifests for source %d of %d: %v", source+1, sources, err)
	if m.File != "" {
		message += fmt.Sprintf(" (%s)", m.File)
	}
	return &Error{Source: source, File: m.File, Line: m.Line, Err: err, message: message}
}
