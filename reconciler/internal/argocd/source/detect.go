package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// ErrPathNotFound is wrapped by the error for a source whose path does not exist.
var ErrPathNotFound = errors.New("app path does not exist")

// appDir validates a source's path, and returns it cleaned.
func appDir(files *filetree.Tree, name string) (string, error) {
	dir := path.Clean(name)
	entry, err := files.Stat(dir)
	switch {
	case path.IsAbs(name):
		return "", fmt.Errorf("%s: app path is absolute", name)
	case errors.Is(err, filetree.ErrOutside):
		return "", fmt.Errorf("%s: app path outside root", name)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", name, ErrPathNotFound)
	case err == nil && entry.Kind != filetree.Dir:
		return "", fmt.Errorf("%s: app path is not a directory", name)
	}
	return dir, err
}

// instanceName returns the app's name, prefixed with its namespace unless that is Argo CD's own.
func (r *Request) instanceName() string {
	if r.AppNamespace == "" {
		return r.App
	}
	return r.AppNamespace + "_" + r.App
}

// isSymlink reports whether the last element of a path is a symlink. Argo CD does not follow that symlink when it
// looks for files, so it finds none.
func isSymlink(files *filetree.Tree, name string) bool {
	parent, _ := files.Stat(path.Dir(name))
	entry, err := files.Stat(name)
	return err == nil && name != "." && entry.Path != path.Join(parent.Path, path.Base(name))
}

// typeOfFile returns the type that a file's name gives to its directory, or "".
func typeOfFile(name string) api.SourceType {
	switch {
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)):
		return api.SourceKustomize
	case strings.HasSuffix(name, "Chart.yaml"):
		return api.SourceHelm
	}
	return ""
}

// findTypeFile returns the file that gives a directory its type, or "". Of several, the last in byte order wins.
//
// The listing is not logged: otherwise every file in the directory would count as an input of the app.
func findTypeFile(files *filetree.Tree, dir string, settings Settings) string {
	files = files.WithEmptyLog()
	if isSymlink(files, dir) {
		return ""
	}
	entries, _ := files.ReadDir(dir) // appDir reports an invalid path
	for _, entry := range slices.Backward(entries) {
		isDir := entry.Kind == filetree.Dir || entry.Kind == filetree.Submodule
		if sourceType := typeOfFile(entry.Path); sourceType != "" && settings.enabled(sourceType) && !isDir {
			return entry.Path
		}
	}
	return ""
}

// logTypeFiles logs the usual files that would change a directory's type if they existed, and the one that decided it.
func logTypeFiles(files *filetree.Tree, dir, typeFile string) {
	for _, name := range append(konfig.RecognizedKustomizationFileNames(), "Chart.yaml") {
		if filetree.IsFile(files, path.Join(dir, name)) {
			break
		}
	}
	if typeFile != "" {
		_, _ = files.ReadFile(typeFile) // the renderer reports a file that it needs and cannot read
	}
}

// detectSourceType applies the .argocd-source override files in a source's directory. It returns the resulting source
// and its type. typeFile is the result of [findTypeFile].
func detectSourceType(files *filetree.Tree, dir, typeFile string, src api.ApplicationSource, request *Request) (api.ApplicationSource, api.SourceType, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + request.instanceName() + ".yaml"} {
		if name = path.Join(dir, name); !filetree.IsFile(files, name) {
			continue
		}
		var err error
		if src, err = applyOverrideFile(files, name, src); err != nil {
			err = fmt.Errorf("error getting app source type: error while parsing source parameters: %s: %w", name, err)
			return src, "", &manifestError{message: err.Error(), file: name, cause: err}
		}
	}
	enabled := request.Settings.enabled
	switch explicit := explicitTypes(src); {
	case len(explicit) > 1:
		return src, "", fmt.Errorf("error getting app source type: multiple application sources defined: %s", strings.Join(explicit, ","))
	case len(explicit) == 1 && enabled(api.SourceType(explicit[0])):
		return src, api.SourceType(explicit[0]), nil
	case len(explicit) == 1:
	default:
		logTypeFiles(files, dir, typeFile)
		return src, cmp.Or(typeOfFile(typeFile), api.SourceDirectory), nil
	}
	return src, api.SourceDirectory, nil
}

func (s Settings) enabled(sourceType api.SourceType) bool {
	disabled := sourceType == api.SourceHelm && s.DisableHelm || sourceType == api.SourceKustomize && s.DisableKustomize
	return !disabled
}

// explicitTypes lists the types for which a source has a block of options.
func explicitTypes(src api.ApplicationSource) []string {
	var explicit []string
	add := func(present bool, sourceType api.SourceType) {
		if present {
			explicit = append(explicit, string(sourceType))
		}
	}
	add(src.Kustomize != nil, api.SourceKustomize)
	add(src.Helm != nil, api.SourceHelm)
	add(src.Directory != nil, api.SourceDirectory)
	add(src.Plugin != nil, api.SourcePlugin)
	return explicit
}

// applyOverrideFile merges a file into a source. The file cannot change the repository, path, chart or revision.
func applyOverrideFile(files *filetree.Tree, name string, src api.ApplicationSource) (api.ApplicationSource, error) {
	content, err := readParameterFile(files, name)
	if err != nil {
		return src, err
	}
	patch, err := yaml.YAMLToJSON(content)
	if err != nil {
		return src, err
	}
	if string(patch) == "null" {
		return src, errors.New("Invalid JSON Patch") //nolint:staticcheck // Argo CD's wording for an empty file
	}
	var merged api.ApplicationSource
	text, err := json.Marshal(src)
	if err == nil {
		// Argo CD decodes the patched source over the original, so a null in the file removes nothing.
		err = json.Unmarshal(text, &merged)
	}
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err == nil {
		err = json.Unmarshal(text, &merged)
	}
	merged.RepoURL, merged.Path, merged.Chart, merged.TargetRevision = src.RepoURL, src.Path, src.Chart, src.TargetRevision
	return merged, err
}
