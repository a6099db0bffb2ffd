package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// place is a file in one of a job's trees or, with no tree, at a URL.
type place struct {
	files *tree.Tree
	name  string
}

func (p place) isGlob() bool { return p.files != nil && strings.ContainsAny(p.name, "*?[") }

// locate finds what a path in valueFiles or fileParameters means.
func (j *job) locate(dir, written string) (place, error) {
	files := j.files
	if ref, rest, _ := strings.Cut(written, "/"); j.lent[ref] != nil {
		files, written = j.lent[ref], "/"+rest
	}
	written = j.expand(written)
	if address, err := url.Parse(written); err == nil && address.Scheme != "" {
		allowed := j.Settings.ValuesFileSchemes
		if allowed == nil {
			allowed = []string{"https", "http"}
		}
		if !slices.ContainsFunc(allowed, func(scheme string) bool { return strings.EqualFold(scheme, address.Scheme) }) {
			return place{}, fmt.Errorf("the URL scheme '%s' is not allowed", address.Scheme)
		}
		if !remote.IsHTTP(written) {
			return place{}, remote.Missingf(Plugin, address.Scheme, "the Helm plugin for %s:// files is never run by gitopsim", address.Scheme)
		}
		return place{name: written}, nil
	}
	name, err := tree.Locate(dir, written)
	return place{files, name}, err
}

// valueFiles lists the files in the order that they are merged. Each comes
// once, and one that is named outright keeps its place though a glob matches it too.
func (j *job) valueFiles(dir string, own api.ApplicationSourceHelm) ([]place, error) {
	named := make([]place, len(own.ValueFiles))
	for i, written := range own.ValueFiles {
		var err error
		if named[i], err = j.locate(dir, written); err != nil {
			return nil, fmt.Errorf("error resolving value file path: %w", err)
		}
	}
	var all []place
	for i, p := range named {
		matches := []place{p}
		if p.isGlob() {
			var err error
			if matches, err = p.glob(); err != nil {
				return nil, fmt.Errorf("error expanding glob pattern %q: %w", own.ValueFiles[i], err)
			}
			if len(matches) == 0 && !own.IgnoreMissingValueFiles {
				return nil, fmt.Errorf("values file glob %q matched no files", own.ValueFiles[i])
			}
			matches = slices.DeleteFunc(matches, func(match place) bool { return slices.Contains(named, match) })
		}
		for _, match := range matches {
			if !slices.Contains(all, match) && (!own.IgnoreMissingValueFiles || !match.absent()) {
				all = append(all, match)
			}
		}
	}
	return all, nil
}

func (p place) absent() bool {
	if p.files == nil {
		return false
	}
	_, err := p.files.Stat(p.name)
	return errors.Is(err, fs.ErrNotExist)
}

// glob gives a directory's own files before those of the directories in it.
func (p place) glob() ([]place, error) {
	if !doublestar.ValidatePattern(p.name) {
		return nil, doublestar.ErrBadPattern
	}
	root, _ := doublestar.SplitPattern(p.name)
	var matches []place
	err := p.files.Walk(root, func(entry tree.Entry) error {
		if entry.Kind == tree.Submodule {
			return fs.SkipDir
		}
		if doublestar.MatchUnvalidated(p.name, entry.Path) && p.files.IsFile(entry.Path) {
			matches = append(matches, place{p.files, entry.Path})
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	folders := func(p place) []string { steps := strings.Split(p.name, "/"); return steps[:len(steps)-1] }
	slices.SortStableFunc(matches, func(a, b place) int { return slices.Compare(folders(a), folders(b)) })
	return matches, err
}

func (j *job) read(p place) ([]byte, error) {
	if p.files == nil {
		return j.Get(p.name)
	}
	content, err := p.files.ReadFile(p.name)
	if err != nil {
		return nil, fmt.Errorf("open %s/%s: %w", manifest.CachedSource, p.name, errors.Unwrap(err))
	}
	return content, nil
}

// values merges, from weakest to strongest: value files, valuesObject or else values, and parameters.
func (j *job) values(dir string, files []place, own api.ApplicationSourceHelm) (helm.Values, error) {
	values := helm.Values{}
	for _, file := range files {
		text, err := j.read(file)
		if err != nil {
			return nil, err
		}
		if err := values.Merge(remote.Redact(file.name), text); err != nil {
			return nil, &manifest.Error{File: file.name, Line: manifest.LineOf(err), Err: err}
		}
	}
	inline := []byte(own.Values)
	if own.ValuesObject != nil && own.ValuesObject.Raw != nil {
		inline = own.ValuesObject.Raw
	}
	if err := values.Merge("source.helm.values", inline); err != nil {
		return nil, err
	}
	if err := setParameters(values, own.Parameters); err != nil {
		return nil, err
	}
	for _, parameter := range own.FileParameters {
		file, err := j.locate(dir, parameter.Path)
		if err != nil {
			return nil, fmt.Errorf("error resolving helm value file path: %w", err)
		}
		content, err := j.read(file)
		if err != nil {
			return nil, fmt.Errorf("failed parsing --set-file data: %w", err)
		}
		if err := values.SetFile(parameter.Name, content); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// setParameters applies every --set before any --set-string, as Helm does.
func setParameters(values helm.Values, parameters []api.HelmParameter) error {
	for _, p := range parameters {
		if !p.ForceString {
			if err := values.Set(p.Name, p.Value); err != nil {
				return err
			}
		}
	}
	for _, p := range parameters {
		if p.ForceString {
			if err := values.SetString(p.Name, p.Value); err != nil {
				return err
			}
		}
	}
	return nil
}
