package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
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

// detectSourceType applies the .argocd-source override files in a source's directory. It returns the resulting source
// and its type.
func detectSourceType(files *filetree.Tree, dir string, src api.ApplicationSource, request *Request) (api.ApplicationSource, api.SourceType, error) {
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
	has := func(name string) bool { return filetree.IsFile(files, path.Join(dir, name)) }
	enabled := request.Settings.enabled
	switch explicit := explicitTypes(src); {
	case len(explicit) > 1:
		return src, "", fmt.Errorf("error getting app source type: multiple application sources defined: %s", strings.Join(explicit, ","))
	case len(explicit) == 1 && enabled(api.SourceType(explicit[0])):
		return src, api.SourceType(explicit[0]), nil
	case len(explicit) == 1:
	case enabled(api.SourceKustomize) && slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, has):
		return src, api.SourceKustomize, nil
	case enabled(api.SourceHelm) && has("Chart.yaml"):
		return src, api.SourceHelm, nil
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

// maxOverrideSize limits an override file, which is parsed outside a worker process.
const maxOverrideSize = 1 << 20

// applyOverrideFile merges a file into a source. The file cannot change the repository, path, chart or revision.
func applyOverrideFile(files *filetree.Tree, name string, src api.ApplicationSource) (api.ApplicationSource, error) {
	content, err := files.ReadUnchecked(name)
	if len(content) > maxOverrideSize {
		return src, &limit.SizeError{What: "the file", Size: maxOverrideSize}
	} else if err == nil {
		content, err = filetree.CheckYAML(name, content)
	}
	if err != nil {
		return src, err
	}
	patch, err := yaml.YAMLToJSON(content)
	if err != nil || string(patch) == "null" {
		return src, err
	}
	text, err := json.Marshal(src)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	var merged api.ApplicationSource
	if err == nil {
		err = json.Unmarshal(text, &merged)
	}
	merged.RepoURL, merged.Path, merged.Chart, merged.TargetRevision = src.RepoURL, src.Path, src.Chart, src.TargetRevision
	return merged, err
}
