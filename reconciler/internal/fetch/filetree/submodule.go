package filetree

import (
	"fmt"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// mount is what a tree has at a submodule's path: a git tree, or the reason why that is unavailable.
type mount struct {
	root plumbing.Hash
	err  error
}

// Submodules lists the submodules under a directory in lexical order, without those that are nested in them. The Hash
// of each is its commit. The access is not logged.
func (t *Tree) Submodules(dir string) ([]Entry, error) {
	resolved := t.resolve(dir)
	if resolved.err != nil {
		return nil, resolved.err
	}
	return t.objects.submodules(resolved.entry)
}

func (o objectReader) submodules(dir Entry) ([]Entry, error) {
	if stats, err := o.dirStats(dir.Hash); err != nil || stats.submodules == 0 {
		return nil, err
	}
	entries, err := o.list(dir.Hash)
	if err != nil {
		return nil, err
	}
	var found []Entry
	for _, entry := range entries {
		switch entry.Path = path.Join(dir.Path, entry.Path); entry.Kind {
		case Submodule:
			found = append(found, entry)
		case Dir:
			nested, err := o.submodules(entry)
			if err != nil {
				return nil, err
			}
			found = append(found, nested...)
		}
	}
	return found, nil
}

// Mount puts a git tree at a submodule's path, and validates it. It must be called before the tree is shared. A
// submodule at which nothing is mounted is an empty directory, as in a clone.
func (t *Tree) Mount(submodule string, from storer.EncodedObjectStorer, root plumbing.Hash) error {
	t.objects.stores = append(t.objects.stores, from)
	t.setMount(submodule, mount{root: root})
	stats, err := t.objects.dirStats(root)
	if depth := strings.Count(submodule, "/") + 1; err == nil && stats.levelsUp > depth {
		return &fetch.Error{Failure: fetch.SymlinkOutside, Subject: path.Join(submodule, stats.symlink)}
	}
	return err
}

// MountMissing makes every access to a submodule fail with an error that has [fetch.ErrSubmodule] and the cause.
func (t *Tree) MountMissing(submodule string, cause error) {
	t.setMount(submodule, mount{err: fmt.Errorf("%s: %w: %w", submodule, fetch.ErrSubmodule, cause)})
}

func (t *Tree) setMount(submodule string, m mount) {
	if t.submodules == nil {
		t.submodules = map[string]mount{}
	}
	t.submodules[submodule] = m
}

// enter returns the directory that is mounted at a submodule.
func (t *Tree) enter(submodule Entry) (Entry, error) {
	m, mounted := t.submodules[submodule.Path]
	if !mounted {
		m.root = emptyTree
	}
	return Entry{Path: submodule.Path, Kind: Dir, Hash: m.root}, m.err
}
