// Package directory renders a directory of plain manifests and Jsonnet files.
package directory

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Options select the files to read. Include and Exclude are globs, matched against the path relative to the directory.
type Options struct {
	Recurse          bool
	Include, Exclude string
	// SkipMarker, if set, excludes every file that contains this text.
	SkipMarker string
	// MaxCombinedSize, if set, limits the total bytes of the YAML and JSON files.
	MaxCombinedSize int
	SkipJsonnet     bool
	Jsonnet         JsonnetOptions
}

// NamesOneFile reports whether the only glob is the plain name of a file in the directory itself.
func (o Options) NamesOneFile() bool {
	return !o.Recurse && o.Exclude == "" && o.Include != "" && !strings.ContainsAny(o.Include, `/\*?[]{}`)
}

// Render returns the objects in the files of a directory, in lexical order of the files. The error is a [*render.Error].
func Render(files filetree.FS, dir string, options Options) (render.Result, error) {
	selected, err := selectFiles(files, dir, options)
	if err != nil {
		return render.Result{}, err
	}
	var result render.Result
	for _, f := range selected {
		var manifests []render.Manifest
		if path.Ext(f.path) == ".jsonnet" {
			manifests, err = evaluateJsonnet(files, dir, f.path, options.Jsonnet)
		} else {
			manifests, err = f.decode()
		}
		if err != nil {
			return render.Result{}, err
		}
		for _, m := range manifests {
			m.File = f.path
			result.Manifests = append(result.Manifests, m)
		}
	}
	return result, nil
}

type file struct {
	path string
	hash plumbing.Hash
	text []byte
}

func selectFiles(files filetree.FS, dir string, options Options) ([]file, error) {
	included, excluded := globMatcher(options.Include, true), globMatcher(options.Exclude, false)
	extensions := []string{".yaml", ".yml", ".json"}
	if !options.SkipJsonnet {
		extensions = append(extensions, ".jsonnet")
	}
	var selected []file
	size := 0
	visit := func(entry filetree.Entry) error {
		if entry.Kind == filetree.Dir || entry.Kind == filetree.Submodule {
			if options.Recurse {
				return nil
			}
			return fs.SkipDir
		}
		extension, relative := path.Ext(entry.Path), strings.TrimPrefix(entry.Path, dir+"/")
		if !slices.Contains(extensions, extension) || excluded(relative) || !included(relative) {
			return nil
		}
		f, err := readFile(files, entry.Path, options.SkipMarker)
		if err != nil || f == nil {
			return err
		}
		if extension != ".jsonnet" {
			size += len(f.text)
		}
		if options.MaxCombinedSize > 0 && size > options.MaxCombinedSize {
			return render.NewError(render.FilesTooLarge, fmt.Errorf("the manifest files have more than %d bytes in total", options.MaxCombinedSize))
		}
		selected = append(selected, *f)
		return nil
	}
	var err error
	if options.NamesOneFile() { // a folder of many files, each of which is rendered alone, is not listed for each
		err = visit(filetree.Entry{Path: path.Join(dir, options.Include), Kind: filetree.File})
	} else {
		err = filetree.Walk(files, dir, visit)
	}
	if _, typed := errors.AsType[*render.Error](err); err != nil && !typed {
		return nil, render.NewError(render.ListFailed, err)
	}
	return selected, err
}

// globMatcher compiles a glob in which * also matches slashes. A malformed glob matches nothing.
func globMatcher(pattern string, whenEmpty bool) func(string) bool {
	if pattern == "" {
		return func(string) bool { return whenEmpty }
	}
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

// readFile returns nil for a file that contains the skip marker, and for a symlink that does not lead to a file.
func readFile(files filetree.FS, name, skipMarker string) (*file, error) {
	target, err := files.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && target.Kind != filetree.File {
		return nil, nil
	}
	content, err := files.ReadFile(name)
	if err != nil {
		return nil, render.NewError(render.FileUnreadable, err).At(name, 0)
	}
	text := render.ToUTF8(content)
	if skipMarker != "" && bytes.Contains(text, []byte(skipMarker)) {
		return nil, nil
	}
	return &file{name, target.Hash, text}, nil
}
