package source

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// rewordedError is an error with another text.
type rewordedError struct {
	message string
	cause   error
}

func (e *rewordedError) Error() string { return e.message }
func (e *rewordedError) Unwrap() error { return e.cause }

// rewordFetchError puts an error from the fetch packages in Argo CD's words. It returns nil for nil.
func rewordFetchError(err error) error {
	typed, ok := errors.AsType[*fetch.Error](err)
	if !ok {
		return err
	}
	message := fetchMessage(typed)
	if typed.Err != nil {
		message += ": " + rewordFetchError(typed.Err).Error()
	}
	// Keep any context that was wrapped around the typed error.
	return &rewordedError{strings.Replace(err.Error(), typed.Error(), message, 1), err}
}

// fetchMessage returns Argo CD's text for an error, without the text of its cause.
func fetchMessage(e *fetch.Error) string {
	switch e.Failure {
	case fetch.ListRefsFailed:
		return "failed to list refs"
	case fetch.UnknownRevision:
		return fmt.Sprintf("unknown revision: unable to resolve '%s' to a commit SHA", e.Subject)
	case fetch.ListTagsFailed:
		return "unable to get tags"
	case fetch.GetIndexFailed:
		return "failed to get index"
	case fetch.ChartNotInIndex:
		return fmt.Sprintf("chart '%s' not found in index", e.Subject)
	case fetch.NoMatchingVersion:
		return fmt.Sprintf("version matching constraint not found in %s tags", e.Subject)
	case fetch.WrongLayerCount:
		return "expected only a single oci content layer, got " + e.Subject
	case fetch.UnsupportedLayer:
		return fmt.Sprintf("oci layer media type %s is not in the list of allowed media types", e.Subject)
	case fetch.InvalidArchive:
		return "error reading tar"
	case fetch.IllegalPath:
		return "illegal filepath in archive: " + e.Subject
	case fetch.SymlinkOutside:
		return "repository contains out-of-bounds symlinks. file: " + e.Subject
	case fetch.BadSubmodule:
		return "failed to update submodules: " + e.Subject
	default:
		return "failed to fetch"
	}
}

func unknownRevisionError(revision string) error {
	return rewordFetchError(&fetch.Error{Failure: fetch.UnknownRevision, Subject: revision})
}
