package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Root is the directory in which the library sees the tree that is being built.
const Root = "/cached-source"

// fileSystem is the file system that the library sees. Each top-level directory is a repository, and the build adds
// files for downloads and rendered charts.
type fileSystem struct {
	// FileSystem is empty. It implements the methods that a build does not use.
	filesys.FileSystem
	mounts  map[string]filetree.FS
	added   map[string][]byte
	rewrite func(dir string, kustomization []byte) ([]byte, error)
	// fluxErrors words the errors for paths outside the repository as Flux's file system does.
	fluxErrors bool
	// filesRead lists the files that were read under Root, in order.
	filesRead []string
	lastRead  string
	// generated has the objects that the build has made from files under Root, such as a chart's templates.
	generated []render.Manifest
	// lastFile is the path that the library last resolved, if that path is a file.
	lastFile string
	// lastMissing is the path that the library last resolved, if that path does not exist.
	lastMissing string
	// readErr is the reason that a file which may exist could not be read. It is kept here because the library
	// preserves only the text of errors.
	readErr error
}

func newFileSystem(files filetree.FS, rewrite func(string, []byte) ([]byte, error)) *fileSystem {
	return &fileSystem{
		FileSystem: filesys.MakeEmptyDirInMemory(), rewrite: rewrite,
		mounts: map[string]filetree.FS{Root: files}, added: map[string][]byte{},
	}
}

// mount adds another repository, and returns its directory.
func (f *fileSystem) mount(files filetree.FS) string {
	at := "/remote-" + files.Hash().String()[:12]
	f.mounts[at] = files
	return at
}

// addFile adds a file to a directory, and returns the name that it was given.
func (f *fileSystem) addFile(dir string, content []byte) string {
	name := fmt.Sprintf(".fetched-%d.yaml", len(f.added))
	f.added[path.Join(dir, name)] = content
	return name
}

// split returns the repository that a path is in, and the path relative to its root.
func (f *fileSystem) split(name string) (mount string, files filetree.FS, relative string, err error) {
	name = path.Join("/", filepath.ToSlash(name))
	top, relative, _ := strings.Cut(name[1:], "/")
	if files = f.mounts["/"+top]; files == nil {
		return "", nil, "", &fs.PathError{Op: "open", Path: name, Err: filetree.ErrOutside}
	}
	return "/" + top, files, path.Clean(relative), nil
}

// stat returns an entry whose path is absolute and free of symlinks.
func (f *fileSystem) stat(name string) (filetree.Entry, error) {
	name = path.Join("/", filepath.ToSlash(name))
	if _, ok := f.added[name]; ok {
		return filetree.Entry{Path: name, Kind: filetree.File}, nil
	}
	mount, files, relative, err := f.split(name)
	if err != nil {
		return filetree.Entry{}, err
	}
	entry, err := files.Stat(relative)
	if errors.Is(err, fetch.ErrSubmodule) {
		f.readErr = err
	}
	if err != nil {
		return entry, &fs.PathError{Op: "lstat", Path: name, Err: errors.Unwrap(err)}
	}
	entry.Path = path.Join(mount, entry.Path)
	return entry, nil
}

// treePath returns the path of a file in the tree that is being built, without symlinks. It returns "" for anything else.
func (f *fileSystem) treePath(name string) string {
	entry, err := f.stat(name)
	if relative, inTree := strings.CutPrefix(entry.Path, Root+"/"); err == nil && inTree && entry.Kind == filetree.File && f.added[entry.Path] == nil {
		return relative
	}
	return ""
}

// glob returns the paths that match a pattern. The pattern and the paths are relative to dir. As in Kustomize, a
// hidden name matches only if the pattern's last element begins with a dot.
func (f *fileSystem) glob(dir, pattern string) []string {
	hiddenAllowed := strings.HasPrefix(path.Base(pattern), ".")
	return slices.DeleteFunc(f.globAll(dir, pattern), func(name string) bool { return !hiddenAllowed && strings.HasPrefix(path.Base(name), ".") })
}

func (f *fileSystem) globAll(dir, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		if f.Exists(path.Join(dir, pattern)) {
			return []string{pattern}
		}
		return nil
	}
	parents, last := path.Split(pattern)
	var matches []string
	for _, parent := range f.globAll(dir, path.Clean(parents)) {
		_, files, relative, err := f.split(path.Join(dir, parent))
		if err != nil {
			continue
		}
		entries, _ := files.ReadDir(relative) // a file has no entries
		for _, entry := range entries {
			if matched, _ := path.Match(last, entry.Name()); matched {
				matches = append(matches, path.Join(parent, entry.Name()))
			}
		}
	}
	return matches
}

func (f *fileSystem) Exists(name string) bool {
	_, err := f.stat(name)
	return err == nil
}

func (f *fileSystem) IsDir(name string) bool {
	entry, err := f.stat(name)
	return err == nil && entry.Kind == filetree.Dir
}

func (f *fileSystem) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	entry, err := f.stat(name)
	if f.lastMissing, f.lastFile = "", ""; err != nil {
		f.lastMissing = path.Join("/", filepath.ToSlash(name))
		if f.fluxErrors && errors.Is(err, filetree.ErrOutside) {
			err = fmt.Errorf("lstat %s: no such file or directory", name)
		}
		return "", "", fmt.Errorf("evalsymlink failure on '%s' : %w", name, err)
	}
	dir, file := entry.Path, ""
	if entry.Kind == filetree.File {
		f.lastFile = path.Join("/", filepath.ToSlash(name))
		if isKustomization(name) {
			// Keep the symlink's own name: under its target's name, the kustomization would not be rewritten.
			entry.Path = filepath.ToSlash(name)
		}
		dir, file = path.Dir(entry.Path), entry.Name()
	}
	return filesys.ConfirmedDir(filepath.FromSlash(dir)), file, nil
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name))
}

func (f *fileSystem) ReadFile(name string) ([]byte, error) {
	name = path.Join("/", filepath.ToSlash(name))
	if content, ok := f.added[name]; ok {
		return content, nil
	}
	content, err := f.readOriginal(name)
	if err == nil && isKustomization(name) {
		return f.rewrite(path.Dir(name), content)
	}
	return content, err
}

// readOriginal returns a copy of a file as it is in its repository, without rewriting.
func (f *fileSystem) readOriginal(name string) ([]byte, error) {
	mount, files, relative, err := f.split(name)
	if err != nil && f.fluxErrors {
		return nil, fmt.Errorf("fs-security-constraint read %s: path '%[1]s' is not in or below '%s'", name, Root)
	} else if err != nil {
		return nil, err
	}
	content, err := files.ReadFile(relative)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Unwrap(err)}
	} else if errors.Is(err, filetree.ErrIsDir) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: filetree.ErrIsDir}
	}
	if mount == Root && (err == nil || render.YAMLErrorLine(err) > 0) {
		f.filesRead, f.lastRead = append(f.filesRead, relative), relative
	}
	return slices.Clone(content), err
}
