package remote

import (
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// Reason is why an input is not at hand.
type Reason string

// The reasons.
const (
	Offline         Reason = "offline"
	HostNotAllowed  Reason = "host not allowed"
	Unreachable     Reason = "unreachable"
	Unauthenticated Reason = "authentication required"
	Plugin          Reason = "plugin"
	NotModelled     Reason = "not modelled"
)

// MissingError says that an input could not be had, so that nothing is known
// about whether the source is sound.
type MissingError struct {
	Reason Reason
	Input  string // a URL, or the name of a plugin or feature
	Err    error
}

func (e *MissingError) Error() string { return e.Err.Error() }
func (e *MissingError) Unwrap() error { return e.Err }

// Missingf returns a [*MissingError].
func Missingf(reason Reason, input, format string, args ...any) error {
	return &MissingError{Reason: reason, Input: input, Err: fmt.Errorf(format, args...)}
}

// AsMissing returns the missing input behind an error, or nil.
func AsMissing(err error) *MissingError {
	if missing, ok := errors.AsType[*MissingError](err); ok {
		return missing
	}
	if errors.Is(err, tree.ErrSubmodule) {
		return &MissingError{Reason: NotModelled, Input: "git submodule", Err: err}
	}
	return nil
}
