package generate

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// Git reads repositories. Both methods return paths in lexical order.
type Git interface {
	Directories(at Revision) ([]string, error)
	Files(at Revision, include func(path string) bool) ([]source.File, error)
}

// Revision is an unresolved revision of a repository.
type Revision struct {
	RepoURL, Revision string
	// Project is the project whose credentials may be used, in addition to the global ones.
	Project string
}

func (r *Run) git(g *api.GitGenerator) ([]params, error) {
	at := Revision{RepoURL: g.RepoURL, Revision: g.Revision}
	if project := r.Set.Spec.Template.Spec.Project; !strings.Contains(project, "{{") {
		if r.Home.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, project)) == nil {
			return nil, fmt.Errorf("error getting project %s: AppProject.argoproj.io %q not found", project, project)
		}
		at.Project = project
	}
	read := r.files
	if len(g.Directories) > 0 {
		read = r.directories
	} else if len(g.Files) == 0 {
		return nil, errors.New("ApplicationSet is empty")
	}
	all, err := read(g, at)
	if err != nil {
		return nil, fmt.Errorf("error generating params from git: %w", err)
	}
	return all, nil
}

func (r *Run) directories(g *api.GitGenerator, at Revision) ([]params, error) {
	directories, err := r.Git.Directories(at)
	if err != nil {
		return nil, fmt.Errorf("error getting directories from repo: error retrieving Git Directories: %w", err)
	}
	var all []params
	for _, directory := range directories {
		if !isIncluded(g.Directories, directory, matchDirectory) {
			continue
		}
		p := params{}
		r.addPath(p, g.PathParamPrefix, directory, "")
		if err := r.addValues(p, g.Values); err != nil {
			return nil, fmt.Errorf("error generating params from apps: failed to append templated values: %w", err)
		}
		all = append(all, p)
	}
	return all, nil
}

func (r *Run) files(g *api.GitGenerator, at Revision) ([]params, error) {
	match := matchPathspec
	if r.NewFileGlobs {
		match = matchDoublestar
	}
	files, err := r.Git.Files(at, func(name string) bool { return isIncluded(g.Files, name, match) })
	if err != nil {
		return nil, fmt.Errorf("error retrieving Git files: %w", err)
	}
	var all []params
	for _, file := range files {
		found, err := r.fileParams(g, file)
		if err != nil {
			return nil, fmt.Errorf("unable to process file '%s' from repository '%s': %w", file.Path, g.RepoURL, err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// fileParams parses a YAML or JSON file that holds one object or a list of objects.
func (r *Run) fileParams(g *api.GitGenerator, file source.File) ([]params, error) {
	documents := make([]params, 1)
	if yaml.Unmarshal(file.Content, &documents[0]) != nil {
		documents = nil
		if err := yaml.Unmarshal(file.Content, &documents); err != nil {
			return nil, fmt.Errorf("unable to parse file: %w", err)
		}
	}
	for i, document := range documents {
		documents[i] = r.toParams(document)
		r.addPath(documents[i], g.PathParamPrefix, path.Dir(file.Path), path.Base(file.Path))
		if err := r.addValues(documents[i], g.Values); err != nil {
			return nil, fmt.Errorf("failed to append templated values: %w", err)
		}
	}
	return documents, nil
}

// addPath adds the "path" parameters for a directory or file.
func (r *Run) addPath(p params, prefix, directory, filename string) {
	parts := params{"basename": path.Base(directory), "basenameNormalized": expand.Normalize(path.Base(directory))}
	if filename != "" {
		parts["filename"], parts["filenameNormalized"] = filename, expand.Normalize(filename)
	}
	segments := strings.Split(directory, "/")
	if r.Expander.GoTemplate {
		parts["path"], parts["segments"] = directory, segments
		if prefix == "" {
			p["path"] = parts
		} else {
			p[prefix] = params{"path": parts}
		}
		return
	}
	key := "path"
	if prefix != "" {
		key = prefix + ".path"
	}
	p[key] = directory
	for name, part := range parts {
		p[key+"."+name] = part
	}
	for i, segment := range segments {
		p[key+"["+strconv.Itoa(i)+"]"] = segment
	}
}

// isIncluded reports whether a name matches a pattern and no exclusion. The order of the patterns does not
// matter.
func isIncluded(patterns []api.GitPath, name string, match func(pattern, name string) bool) bool {
	included := false
	for _, pattern := range patterns {
		if match(pattern.Path, name) {
			if pattern.Exclude {
				return false
			}
			included = true
		}
	}
	return included
}

func matchDirectory(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return matched && err == nil
}

// matchPathspec matches like "git ls-files": * also matches slashes, and a directory matches everything under
// it.
func matchPathspec(pattern, name string) bool {
	pattern = path.Clean(pattern)
	if pattern == "." || pattern == name || strings.HasPrefix(name, pattern+"/") {
		return true
	}
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return matchDirectory(strings.ReplaceAll(hideSlashes(pattern), "[!", "[^"), hideSlashes(name))
}

func matchDoublestar(pattern, name string) bool {
	matched, err := doublestar.Match(path.Join(".", pattern), name)
	return matched && err == nil
}
