package fetch

import (
	"errors"
	"fmt"
)

// MissingReason says why an input is unavailable.
type MissingReason string

// The reasons for a missing input.
const (
	Offline         MissingReason = "offline"
	HostNotAllowed  MissingReason = "host not allowed"
	Unreachable     MissingReason = "unreachable"
	Unauthenticated MissingReason = "authentication required"
	Plugin          MissingReason = "plugin"
	NotModelled     MissingReason = "not modelled"
)

// ErrSubmodule is part of the error for a path inside a git submodule that could not be fetched. The error also has
// the [*MissingError] that says why.
var ErrSubmodule = errors.New("the git submodule could not be fetched")

// MissingError reports that an input is unavailable to the simulator. It does not mean that the user's manifests are
// wrong: whether they are is unknown.
type MissingError struct {
	Reason MissingReason
	Input  string // a URL, or the name of a plugin or feature
	Err    error
}

func (e *MissingError) Error() string { return e.Err.Error() }
func (e *MissingError) Unwrap() error { return e.Err }

// Missingf returns a [*MissingError] with a formatted message.
func Missingf(reason MissingReason, input, format string, args ...any) error {
	return &MissingError{Reason: reason, Input: input, Err: fmt.Errorf(format, args...)}
}

// AsMissing returns the missing input that caused an error, or nil if the cause is something else.
func AsMissing(err error) *MissingError {
	missing, _ := errors.AsType[*MissingError](err)
	return missing
}
