// Package tree reads the files of one revision straight from git objects.
//
// Nothing is checked out, so no path or symlink can reach the machine's own
// files, and a reader pays only for what it looks at.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// maxLinks is how many symlinks one path may pass through, as on Linux.
const maxLinks = 40

// Why a path cannot be read, besides [fs.ErrNotExist].
var (
	ErrOutside   = errors.New("outside the repository")
	ErrSubmodule = errors.New("git submodules are not fetched")
	errLoop      = errors.New("too many levels of symbolic links")
	errIsDir     = errors.New("is a directory")
	errNotDir    = errors.New("not a directory")
)

// Kind tells files from directories and the like.
type Kind int

// The kinds of entry.
const (
	File Kind = iota + 1
	Dir
	Symlink
	Submodule
)

// Entry is one thing in a tree.
type Entry struct {
	Path string // from the root, which is "."
	Kind Kind
	Hash plumbing.Hash
}

// Name is the last element of the path.
func (e Entry) Name() string { return path.Base(e.Path) }

// Tree is the files of one revision. It notes what is read, so it belongs to one goroutine at a time.
type Tree struct {
	objects objects
	root    plumbing.Hash
	reads   Reads
}

// New returns the tree whose root is a git tree object.
func New(from storer.EncodedObjectStorer, root plumbing.Hash) *Tree {
	return &Tree{objects: objects{from}, root: root, reads: Reads{}}
}

// Hash identifies all the content.
func (t *Tree) Hash() plumbing.Hash { return t.root }

// Stat finds what a path leads to, through any symlinks.
func (t *Tree) Stat(name string) (Entry, error) {
	entry, err := t.find(name)
	t.reads.note(name, entry, false)
	if err != nil {
		return Entry{}, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return entry, nil
}

// IsFile reports whether a path leads to a regular file.
func (t *Tree) IsFile(name string) bool {
	entry, err := t.Stat(name)
	return err == nil && entry.Kind == File
}

// ReadFile returns a file's content, which is shared and must not be changed.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	entry, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	if entry.Kind != File {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errIsDir}
	}
	content, err := t.objects.blob(entry.Hash)
	if err == nil {
		// Helm and Kustomize decode files of any name by themselves, so this is the one place that sees them all.
		err = yamltext.Check(content)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

// ReadDir lists a directory in lexical order, with paths that begin with name.
func (t *Tree) ReadDir(name string) ([]Entry, error) {
	dir, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	if dir.Kind != Dir {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errNotDir}
	}
	t.reads.note(name, dir, true)
	entries, err := t.objects.list(dir.Hash)
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Path = path.Join(name, entries[i].Path)
	}
	return entries, err
}

// Walk visits all that is under a directory in lexical order, without following
// symlinks. Visit returns [fs.SkipDir] to stay out of a directory or submodule.
func (t *Tree) Walk(dir string, visit func(Entry) error) error {
	entries, err := t.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := visit(entry)
		if err == nil && (entry.Kind == Dir || entry.Kind == Submodule) {
			err = t.Walk(entry.Path, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (t *Tree) find(name string) (Entry, error) {
	trail := []Entry{{Path: ".", Kind: Dir, Hash: t.root}}
	ahead := strings.Split(name, "/")
	for links := 0; len(ahead) > 0; {
		step, here := ahead[0], trail[len(trail)-1]
		ahead = ahead[1:]
		switch {
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1:
			return Entry{}, ErrOutside
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		next, err := t.child(here, step)
		if err != nil {
			return Entry{}, err
		}
		if next.Kind != Symlink {
			trail = append(trail, next)
			continue
		}
		if links++; links > maxLinks {
			return Entry{}, errLoop
		}
		target, err := t.objects.blob(next.Hash)
		if err != nil {
			return Entry{}, err
		}
		if path.IsAbs(string(target)) {
			return Entry{}, ErrOutside
		}
		ahead = append(strings.Split(string(target), "/"), ahead...)
	}
	return trail[len(trail)-1], nil
}

func (t *Tree) child(dir Entry, name string) (Entry, error) {
	if dir.Kind != Dir {
		return Entry{}, errAbsent{}
	}
	entries, err := t.objects.list(dir.Hash)
	if err != nil {
		return Entry{}, err
	}
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	if !found {
		return Entry{}, errAbsent{}
	}
	entry := entries[i]
	entry.Path = path.Join(dir.Path, name)
	if entry.Kind == Submodule {
		return Entry{}, fmt.Errorf("%s: %w", entry.Path, ErrSubmodule)
	}
	return entry, nil
}

// errAbsent is [fs.ErrNotExist] in the words that Linux uses.
type errAbsent struct{}

func (errAbsent) Error() string        { return "no such file or directory" }
func (errAbsent) Is(target error) bool { return target == fs.ErrNotExist }

// Locate gives the path from the root of a name written in dir. As in Argo CD,
// an absolute name starts at the repository's root.
func Locate(dir, name string) (string, error) {
	if path.IsAbs(name) {
		dir = "."
	}
	located := path.Join(dir, name)
	if Escapes(located) {
		return "", fmt.Errorf("file '%s' resolved to outside repository root", name)
	}
	return located, nil
}

// Escapes reports whether a relative path climbs above where it starts.
func Escapes(name string) bool {
	name = path.Clean(name)
	return name == ".." || strings.HasPrefix(name, "../")
}
