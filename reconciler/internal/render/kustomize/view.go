package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

const (
	// sourceMount is where the app's own repository appears.
	sourceMount = "/cached-source"
	// maxReads stops bases that include each other over and over.
	maxReads = 100_000
)

// view is the file system that the library sees: a repository under each
// top-level folder, and some files that were made for the build.
type view struct {
	// FileSystem is empty. It answers the calls that a build has no use for.
	filesys.FileSystem
	ctx     context.Context
	mounts  map[string]*tree.Tree
	made    map[string][]byte
	rewrite func(dir string, kustomization []byte) ([]byte, error)
	reads   int
	// read has the app's own files, in the order that they were first asked for.
	read     []string
	lastRead string
	// absent is the path that was last asked for, if nothing is there.
	absent string
	// unread is why something that may well exist could not be read. The library keeps only the text of errors.
	unread error
}

func newView(ctx context.Context, files *tree.Tree, rewrite func(string, []byte) ([]byte, error)) *view {
	return &view{
		FileSystem: filesys.MakeEmptyDirInMemory(), ctx: ctx, rewrite: rewrite,
		mounts: map[string]*tree.Tree{sourceMount: files}, made: map[string][]byte{},
	}
}

// mount shows another repository, and returns where.
func (v *view) mount(files *tree.Tree) string {
	at := "/remote-" + files.Hash().String()[:12]
	v.mounts[at] = files
	return at
}

// add shows a new file in a directory, and returns its name there.
func (v *view) add(dir string, content []byte) string {
	name := fmt.Sprintf(".fetched-%d.yaml", len(v.made))
	v.made[path.Join(dir, name)] = content
	return name
}

// split finds the repository that a path is in, and the path within it.
func (v *view) split(name string) (mount string, files *tree.Tree, within string, err error) {
	name = path.Join("/", filepath.ToSlash(name))
	top, within, _ := strings.Cut(name[1:], "/")
	if files = v.mounts["/"+top]; files == nil {
		return "", nil, "", &fs.PathError{Op: "open", Path: name, Err: tree.ErrOutside}
	}
	return "/" + top, files, path.Clean(within), nil
}

// stat returns an entry whose path is absolute and free of symlinks.
func (v *view) stat(name string) (tree.Entry, error) {
	name = path.Join("/", filepath.ToSlash(name))
	if _, ok := v.made[name]; ok {
		return tree.Entry{Path: name, Kind: tree.File}, nil
	}
	mount, files, within, err := v.split(name)
	if err != nil {
		return tree.Entry{}, err
	}
	entry, err := files.Stat(within)
	if errors.Is(err, tree.ErrSubmodule) {
		v.unread = err
	}
	if err != nil {
		return entry, &fs.PathError{Op: "lstat", Path: name, Err: errors.Unwrap(err)}
	}
	entry.Path = path.Join(mount, entry.Path)
	return entry, nil
}

func (v *view) Exists(name string) bool {
	_, err := v.stat(name)
	return err == nil
}

func (v *view) IsDir(name string) bool {
	entry, err := v.stat(name)
	return err == nil && entry.Kind == tree.Dir
}

func (v *view) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	entry, err := v.stat(name)
	if v.absent = ""; err != nil {
		v.absent = path.Join("/", filepath.ToSlash(name))
		return "", "", fmt.Errorf("evalsymlink failure on '%s' : %w", name, err)
	}
	dir, file := entry.Path, ""
	if entry.Kind == tree.File {
		if isKustomization(name) {
			// Under the name of a symlink's target, it would not be rewritten.
			entry.Path = filepath.ToSlash(name)
		}
		dir, file = path.Dir(entry.Path), entry.Name()
	}
	return filesys.ConfirmedDir(filepath.FromSlash(dir)), file, nil
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name))
}

func (v *view) ReadFile(name string) ([]byte, error) {
	name = path.Join("/", filepath.ToSlash(name))
	if content, ok := v.made[name]; ok {
		return content, nil
	}
	content, err := v.raw(name)
	if err == nil && isKustomization(name) {
		return v.rewrite(path.Dir(name), content)
	}
	return content, err
}

// raw returns a copy of a file as it is in its repository.
func (v *view) raw(name string) ([]byte, error) {
	if v.reads++; v.reads > maxReads {
		v.unread = fmt.Errorf("the build reads more than %d files", maxReads)
		return nil, v.unread
	}
	if v.ctx.Err() != nil {
		return nil, context.Cause(v.ctx)
	}
	mount, files, within, err := v.split(name)
	if err != nil {
		return nil, err
	}
	content, err := files.ReadFile(within)
	if mount == sourceMount && (err == nil || manifest.LineOf(err) > 0) {
		v.read, v.lastRead = append(v.read, within), within
	}
	return slices.Clone(content), err
}

// blame says where a build failed: at the line of a kustomization that names what is absent, or else in the last file read.
func (v *view) blame(err error) (file string, line int) {
	for _, name := range slices.Backward(v.read) {
		if v.absent == "" || !isKustomization(name) {
			continue
		}
		content, _ := v.mounts[sourceMount].ReadFile(name) // it has been read before
		for i, text := range strings.Split(string(content), "\n") {
			text, _, _ = strings.Cut(text, "#")
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r[]{},='\"", r) }) {
				if path.Join(sourceMount, path.Dir(name), word) == v.absent {
					return name, i + 1
				}
			}
		}
	}
	return v.lastRead, manifest.LineOf(err)
}

// attribute gives each object the file and line that it most likely came from:
// the first of its kind with the longest name that prefixes and suffixes could have turned into its own.
func (v *view) attribute(built []manifest.Manifest) {
	written := map[string][]manifest.Manifest{}
	for _, name := range v.read {
		content, err := v.mounts[sourceMount].ReadFile(name)
		if extension := path.Ext(name); err != nil || isKustomization(name) || extension != ".yaml" && extension != ".yml" {
			continue
		}
		found, _ := manifest.Split(content) // a patch or a values file need not be a manifest
		for _, m := range found {
			m.File = name
			written[m.Kind()] = append(written[m.Kind()], m)
		}
	}
	for i, m := range built {
		var best manifest.Manifest
		for _, candidate := range written[m.Kind()] {
			if strings.Contains(m.Name(), candidate.Name()) && len(candidate.Name()) > len(best.Name()) {
				best = candidate
			}
		}
		built[i].File, built[i].Line = best.File, best.Line
	}
}
