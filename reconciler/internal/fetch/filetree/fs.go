// Package filetree reads the files of one revision directly from git objects.
//
// Nothing is checked out to disk, so no path or symlink can reach the machine's own files, and only the files that are
// read get decoded.
package filetree

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// FS is a read-only file tree. It is the only way in which a renderer reads files.
//
// Paths use slashes and are relative to the root, which is ".". Symlinks are followed. An error about a path is an
// [*fs.PathError].
type FS interface {
	// Hash identifies the content of the whole tree.
	Hash() plumbing.Hash
	// Stat returns the entry that a path leads to. The entry's Path contains no symlinks.
	Stat(name string) (Entry, error)
	// ReadFile returns a file's content, which is shared and must not be modified.
	ReadFile(name string) ([]byte, error)
	// ReadDir lists a directory in lexical order. The entries' paths begin with name.
	ReadDir(name string) ([]Entry, error)
}

// ErrOutside is the error for a path that leads out of the tree.
var ErrOutside = errors.New("outside the repository")

// ErrIsDir is the error for reading a directory as a file.
var ErrIsDir = errors.New("is a directory")

// Kind is the type of an entry.
type Kind int

// The kinds of entry.
const (
	File Kind = iota + 1
	Dir
	Symlink
	Submodule
)

// Entry is a file, directory, symlink or submodule.
type Entry struct {
	Path string // relative to the root
	Kind Kind
	Hash plumbing.Hash
}

// Name returns the last element of the path.
func (e Entry) Name() string { return path.Base(e.Path) }

// IsFile reports whether a path leads to a regular file.
func IsFile(files FS, name string) bool {
	entry, err := files.Stat(name)
	return err == nil && entry.Kind == File
}

// Walk visits every entry under a directory in lexical order, without following symlinks. If visit returns
// [fs.SkipDir] for a directory or submodule, Walk does not enter it.
func Walk(files FS, dir string, visit func(Entry) error) error {
	entries, err := files.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := visit(entry)
		if err == nil && (entry.Kind == Dir || entry.Kind == Submodule) {
			err = Walk(files, entry.Path, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Escapes reports whether a relative path leads above the directory that it starts in.
func Escapes(name string) bool {
	name = path.Clean(name)
	return name == ".." || strings.HasPrefix(name, "../")
}
