// Package fetch has what its subpackages share: their errors, and helpers for URLs.
//
// The subpackages download git repositories, Helm charts and OCI artifacts, and present each as a file tree. They know
// no GitOps engine. An engine passes them plain credentials, and words their errors in its own way.
package fetch

import "fmt"

// Failure classifies an [Error].
type Failure int

// The failures. Each comment says what the error's Subject holds, if anything.
const (
	ListRefsFailed    Failure = iota + 1
	UnknownRevision           // the git revision
	ListTagsFailed            // the OCI repository
	GetIndexFailed            // the URL of index.yaml
	ChartNotInIndex           // the chart's name
	NoMatchingVersion         // the number of versions that were considered
	WrongLayerCount           // the number of layers that hold files
	UnsupportedLayer          // the layer's media type
	InvalidArchive
	IllegalPath    // the path in the archive
	SymlinkOutside // the symlink's path
	BadSubmodule   // the submodule's path
	NoSuchLayer    // the media type that was asked for
)

// Error is a failure that GitOps engines word differently. Its own text belongs to no engine.
type Error struct {
	Failure Failure
	Subject string
	// Err is the cause, or nil.
	Err error
}

func (e *Error) Error() string {
	if e.Err != nil {
		return e.summary() + ": " + e.Err.Error()
	}
	return e.summary()
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) summary() string {
	switch e.Failure {
	case ListRefsFailed:
		return "cannot list the repository's refs"
	case UnknownRevision:
		return fmt.Sprintf("the repository has no revision %q", e.Subject)
	case ListTagsFailed:
		return "cannot list the tags of " + e.Subject
	case GetIndexFailed:
		return "cannot download " + e.Subject
	case ChartNotInIndex:
		return fmt.Sprintf("the repository's index has no chart %q", e.Subject)
	case NoMatchingVersion:
		return fmt.Sprintf("none of %s versions meets the constraint", e.Subject)
	case WrongLayerCount:
		return fmt.Sprintf("the artifact has %s layers of files, but must have exactly one", e.Subject)
	case UnsupportedLayer:
		return "unsupported layer type " + e.Subject
	case InvalidArchive:
		return "cannot unpack the archive"
	case IllegalPath:
		return fmt.Sprintf("the path %q is outside the archive or too deeply nested", e.Subject)
	case SymlinkOutside:
		return fmt.Sprintf("the symlink %q points outside the repository", e.Subject)
	case BadSubmodule:
		return fmt.Sprintf("cannot check out the submodule %q", e.Subject)
	case NoSuchLayer:
		return fmt.Sprintf("the artifact has no layer of the type %q", e.Subject)
	default:
		return "fetch failed"
	}
}
