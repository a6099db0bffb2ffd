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
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// appDir checks a source's path, and returns it cleaned.
func appDir(files *tree.Tree, name string) (string, error) {
	dir := path.Clean(name)
	entry, err := files.Stat(dir)
	switch {
	case path.IsAbs(name):
		return "", fmt.Errorf("%s: app path is absolute", name)
	case errors.Is(err, tree.ErrOutside):
		return "", fmt.Errorf("%s: app path outside root", name)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: app path does not exist", name)
	case err == nil && entry.Kind != tree.Dir:
		return "", fmt.Errorf("%s: app path is not a directory", name)
	}
	return dir, err
}

// instanceName tells apart apps of one name in different namespaces.
func (r *Request) instanceName() string {
	if r.AppNamespace == "" {
		return r.App
	}
	return r.AppNamespace + "_" + r.App
}

// detect applies the overrides kept in the source's directory, and says which tool renders the result.
func detect(files *tree.Tree, dir string, src api.ApplicationSource, request *Request) (api.ApplicationSource, api.SourceType, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + request.instanceName() + ".yaml"} {
		if name = path.Join(dir, name); !files.IsFile(name) {
			continue
		}
		var err error
		if src, err = override(files, name, src); err != nil {
			err = fmt.Errorf("error getting app source type: error while parsing source parameters: %s: %w", name, err)
			return src, "", &manifest.Error{File: name, Err: err}
		}
	}
	has := func(name string) bool { return files.IsFile(path.Join(dir, name)) }
	enabled := request.Settings.enabled
	switch named := namedTools(src); {
	case len(named) > 1:
		return src, "", fmt.Errorf("error getting app source type: multiple application sources defined: %s", strings.Join(named, ","))
	case len(named) == 1 && enabled(api.SourceType(named[0])):
		return src, api.SourceType(named[0]), nil
	case len(named) == 1:
	case enabled(api.SourceKustomize) && slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, has):
		return src, api.SourceKustomize, nil
	case enabled(api.SourceHelm) && has("Chart.yaml"):
		return src, api.SourceHelm, nil
	}
	return src, api.SourceDirectory, nil
}

func (s Settings) enabled(tool api.SourceType) bool {
	disabled := tool == api.SourceHelm && s.DisableHelm || tool == api.SourceKustomize && s.DisableKustomize
	return !disabled
}

func namedTools(src api.ApplicationSource) []string {
	var named []string
	add := func(present bool, tool api.SourceType) {
		if present {
			named = append(named, string(tool))
		}
	}
	add(src.Kustomize != nil, api.SourceKustomize)
	add(src.Helm != nil, api.SourceHelm)
	add(src.Directory != nil, api.SourceDirectory)
	add(src.Plugin != nil, api.SourcePlugin)
	return named
}

// override merges a file over a source. The file cannot move the source elsewhere.
func override(files *tree.Tree, name string, src api.ApplicationSource) (api.ApplicationSource, error) {
	content, err := files.ReadFile(name)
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
