package source

import (
	"errors"
	"fmt"
	"path"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/directory"
)

const (
	// maxCombinedManifestSize is Argo CD's default limit on the YAML and JSON files of a directory source.
	maxCombinedManifestSize = 10_000_000
	// skipFileMarker makes Argo CD ignore the file that contains it.
	skipFileMarker = "+argocd:skip-file-rendering"
)

func (j *job) renderDirectory(dir string) (render.Result, error) {
	if isSymlink(j.files, dir) {
		j.addNotice(fmt.Sprintf("the path %s is a symlink, in which Argo CD finds no manifests", dir))
		return render.Result{}, nil
	}
	spec := orZero(j.src.Directory)
	result, err := j.guarded(dir).Directory(directory.Options{
		Recurse: spec.Recurse, Include: spec.Include, Exclude: spec.Exclude,
		SkipMarker: skipFileMarker, MaxCombinedSize: maxCombinedManifestSize, SkipJsonnet: j.Settings.DisableJsonnet,
		Jsonnet: directory.JsonnetOptions{ExtVars: jsonnetVars(spec.Jsonnet.ExtVars), TLAs: jsonnetVars(spec.Jsonnet.TLAs), Libs: spec.Jsonnet.Libs},
	})
	if typed, ok := errors.AsType[*render.Error](err); ok {
		return result, directoryError(typed)
	}
	return result, err
}

func jsonnetVars(variables []api.JsonnetVar) []directory.JsonnetVar {
	converted := make([]directory.JsonnetVar, len(variables))
	for i, v := range variables {
		converted[i] = directory.JsonnetVar(v)
	}
	return converted
}

// directoryError puts an error in Argo CD's words. Argo CD first collects the files and then decodes them, and only
// an error in decoding has the code FailedPrecondition.
func directoryError(e *render.Error) error {
	const collecting = "failed to get potentially valid manifests: "
	err := &manifestError{file: e.File, line: e.Line, cause: e}
	switch e.Failure {
	case render.ListFailed:
		err.message = collecting + e.Message
	case render.FileUnreadable:
		err.message = collecting + fmt.Sprintf("invalid manifest file %q: %s", e.File, e.Message)
	case render.LimitExceeded, render.Unfinished:
		err.message = e.Message
	case render.FilesTooLarge:
		err.message = collecting + "exceeded max combined manifest file size"
	default:
		err.message, err.failedPrecondition = decodeMessage(e), true
	}
	return err
}

func decodeMessage(e *render.Error) string {
	switch name := path.Base(e.File); e.Failure {
	case render.InvalidManifest:
		return fmt.Sprintf("Failed to unmarshal %q: %s", name, invalidManifestPrefix+e.Message)
	case render.InvalidJSON:
		return fmt.Sprintf("Failed to unmarshal %q: %s (line %d)", name, e.Message, e.Line)
	case render.MultipleJSONValues:
		return fmt.Sprintf("Found multiple objects in %q. Only single objects are allowed in JSON files.", name)
	case render.JsonnetFailed:
		return fmt.Sprintf("Failed to evaluate jsonnet %q: %s", name, e.Message)
	case render.JsonnetLibOutside:
		return outsideRootError(e.Subject).Error()
	case render.JsonnetOutputInvalid:
		return fmt.Sprintf("Failed to unmarshal generated json %q: %s", name, e.Message)
	default:
		return e.Message
	}
}
