package filetree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// maxSymlinks is how many symlinks one path may pass through, as on Linux.
const maxSymlinks = 40

var (
	errSymlinkLoop = errors.New("too many levels of symbolic links")
	errNotDir      = errors.New("not a directory")
)

// notExistError is [fs.ErrNotExist] with the text that Linux uses.
type notExistError struct{}

func (notExistError) Error() string        { return "no such file or directory" }
func (notExistError) Is(target error) bool { return target == fs.ErrNotExist }

// Tree is an [FS] over git objects. It logs every access: see [Tree.Log].
type Tree struct {
	objects objectReader
	root    plumbing.Hash
	// submodules has the mounted submodules by path, nested ones included.
	submodules map[string]mount

	// mu guards log, because a render that has timed out may go on reading while its caller takes the log.
	mu  sync.Mutex
	log Log
}

// New returns the tree whose root is a git tree object.
func New(from storer.EncodedObjectStorer, root plumbing.Hash) *Tree {
	return &Tree{objects: objectReader{stores: []storer.EncodedObjectStorer{from}}, root: root, log: Log{}}
}

// WithEmptyLog returns another tree of the same files, in which nothing has been accessed yet.
func (t *Tree) WithEmptyLog() *Tree {
	return &Tree{objects: t.objects, root: t.root, submodules: t.submodules, log: Log{}}
}

// Hash implements [FS].
func (t *Tree) Hash() plumbing.Hash { return t.root }

// Stat implements [FS].
func (t *Tree) Stat(name string) (Entry, error) { return t.open(access{opStat, name}) }

// ReadFile implements [FS].
func (t *Tree) ReadFile(name string) ([]byte, error) {
	content, err := t.ReadUnchecked(name)
	if err != nil {
		return nil, err
	}
	return CheckYAML(name, content)
}

// CheckYAML returns a file's content, or an error if it exceeds the limits on YAML. Helm and Kustomize parse files of
// any name as YAML, so every file is checked.
func CheckYAML(name string, content []byte) ([]byte, error) {
	if err := yamltext.Check(content); err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

// ReadUnchecked is ReadFile without [CheckYAML], which can use much memory for a large file.
func (t *Tree) ReadUnchecked(name string) ([]byte, error) {
	entry, err := t.open(access{opReadFile, name})
	if err != nil {
		return nil, err
	}
	if entry.Kind != File {
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrIsDir}
	}
	content, err := t.objects.blob(entry.Hash)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

// ReadDir implements [FS].
func (t *Tree) ReadDir(name string) ([]Entry, error) {
	dir, err := t.open(access{opReadDir, name})
	if err != nil {
		return nil, err
	}
	if dir.Kind != Dir {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errNotDir}
	}
	entries, err := t.objects.list(dir.Hash)
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Path = path.Join(name, entries[i].Path)
	}
	return entries, err
}

// open resolves a path and logs the access.
func (t *Tree) open(a access) (Entry, error) {
	resolved := t.resolve(a.path)
	t.mu.Lock()
	t.log[a] = resolved
	t.mu.Unlock()
	if resolved.err != nil {
		return Entry{}, &fs.PathError{Op: "open", Path: a.path, Err: resolved.err}
	}
	return resolved.entry, nil
}

// resolution is the outcome of following a path.
type resolution struct {
	entry Entry
	// links has the symlinks that were followed, and the submodules that were entered.
	links []string
	// missing is where the entry would have been, if it does not exist.
	missing string
	err     error
}

func (t *Tree) resolve(name string) resolution {
	var links []string
	failed := func(err error) resolution { return resolution{links: links, err: err} }
	stack := []Entry{{Path: ".", Kind: Dir, Hash: t.root}}
	for remaining := strings.Split(name, "/"); len(remaining) > 0; {
		element, current := remaining[0], stack[len(stack)-1]
		remaining = remaining[1:]
		switch {
		case element == "" || element == ".":
			continue
		case element == ".." && len(stack) == 1:
			return failed(ErrOutside)
		case element == "..":
			stack = stack[:len(stack)-1]
			continue
		}
		next, err := t.child(current, element)
		switch {
		case errors.Is(err, notExistError{}):
			return resolution{links: links, missing: path.Join(current.Path, element, path.Join(remaining...)), err: err}
		case err != nil:
			return failed(err)
		case next.Kind == File || next.Kind == Dir:
			stack = append(stack, next)
			continue
		}
		links = append(links, next.Path)
		if next.Kind == Submodule {
			if next, err = t.enter(next); err != nil {
				return failed(err)
			}
			stack = append(stack, next)
			continue
		}
		target, err := t.linkTarget(next, len(links))
		if err != nil {
			return failed(err)
		}
		remaining = append(strings.Split(target, "/"), remaining...)
	}
	return resolution{entry: stack[len(stack)-1], links: links}
}

// linkTarget returns the target of the nth link on a path.
func (t *Tree) linkTarget(link Entry, n int) (string, error) {
	if n > maxSymlinks {
		return "", errSymlinkLoop
	}
	target, err := t.objects.blob(link.Hash)
	if err == nil && path.IsAbs(string(target)) {
		return "", ErrOutside
	}
	return string(target), err
}

func (t *Tree) child(dir Entry, name string) (Entry, error) {
	if dir.Kind != Dir {
		return Entry{}, notExistError{}
	}
	entries, err := t.objects.list(dir.Hash)
	if err != nil {
		return Entry{}, err
	}
	i, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	if !found {
		return Entry{}, notExistError{}
	}
	entry := entries[i]
	entry.Path = path.Join(dir.Path, name)
	return entry, nil
}
