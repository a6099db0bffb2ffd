package filetree

import (
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// maxBuiltEntries limits a [Builder], which keeps every entry in memory.
const maxBuiltEntries = 500_000

// builtTreeReads guards the stores of built trees. Such a tree is kept and shared, but go-git's stores on disk are not
// safe for concurrent use.
var builtTreeReads sync.Mutex

// Builder makes a tree out of files of other trees, without reading them. An entry replaces whatever was at its path.
type Builder struct {
	root    builderNode
	entries int
	own     *memory.Storage
	stores  []storer.EncodedObjectStorer
	sources map[*Tree]bool
}

// builderNode is a file with a hash, or a directory with children.
type builderNode struct {
	hash     plumbing.Hash
	children map[string]*builderNode
}

// NewBuilder returns a builder with no files.
func NewBuilder() *Builder {
	own := memory.NewStorage()
	return &Builder{own: own, stores: []storer.EncodedObjectStorer{own}, sources: map[*Tree]bool{}}
}

// Add puts an entry of another tree at a path. A directory or submodule is added without its content, and a symlink is
// left out.
func (b *Builder) Add(name string, from *Tree, entry Entry) error {
	switch entry.Kind {
	case Symlink:
		return nil
	case Dir, Submodule:
		return b.put(name, plumbing.ZeroHash)
	}
	if !b.sources[from] {
		b.sources[from], b.stores = true, append(b.stores, from.objects.stores...)
	}
	return b.put(name, entry.Hash)
}

// Copy puts a file or a whole directory of another tree at a path. It merges directories.
func (b *Builder) Copy(name string, from *Tree, source string) error {
	entry, err := from.Stat(source)
	if err == nil {
		err = b.Add(name, from, entry)
	}
	if err != nil || entry.Kind != Dir {
		return err
	}
	return Walk(from, entry.Path, func(child Entry) error {
		return b.Add(path.Join(name, Relative(entry.Path, child.Path)), from, child)
	})
}

// Relative returns the path of an entry from a directory that contains it.
func Relative(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(name, dir+"/")
}

// Write puts a new file at a path.
func (b *Builder) Write(name string, data []byte) error {
	entry, err := writeFile(b.own, name, Content{Data: data})
	if err != nil {
		return err
	}
	return b.put(name, entry.Hash)
}

// put adds a file, or a directory if the hash is zero.
func (b *Builder) put(name string, hash plumbing.Hash) error {
	name = path.Clean(name)
	if path.IsAbs(name) || Escapes(name) || strings.Count(name, "/") > maxDepth || name == "." && !hash.IsZero() {
		return &fetch.Error{Failure: fetch.IllegalPath, Subject: name}
	}
	if name == "." {
		return nil
	}
	node := &b.root
	for element := range strings.SplitSeq(name, "/") {
		if node.children == nil {
			node.hash, node.children = plumbing.ZeroHash, map[string]*builderNode{}
		}
		if node.children[element] == nil {
			if b.entries++; b.entries > maxBuiltEntries {
				return fmt.Errorf("there are more than %d files", maxBuiltEntries)
			}
			node.children[element] = &builderNode{}
		}
		node = node.children[element]
	}
	if node.hash = hash; !hash.IsZero() {
		node.children = nil
	}
	return nil
}

// Tree returns the result. The builder must not be used afterwards.
func (b *Builder) Tree() (*Tree, error) {
	root, err := b.writeDir(&b.root)
	return &Tree{objects: objectReader{stores: slices.Clip(b.stores), lock: &builtTreeReads}, root: root, log: Log{}}, err
}

func (b *Builder) writeDir(dir *builderNode) (plumbing.Hash, error) {
	var entries []object.TreeEntry
	for name, child := range dir.children {
		entry := object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: child.hash}
		if child.hash.IsZero() {
			var err error
			if entry.Hash, err = b.writeDir(child); err != nil {
				return plumbing.ZeroHash, err
			}
			entry.Mode = filemode.Dir
		}
		entries = append(entries, entry)
	}
	return writeListing(b.own, entries)
}

func writeListing(to storer.EncodedObjectStorer, entries []object.TreeEntry) (plumbing.Hash, error) {
	sort.Sort(object.TreeEntrySorter(entries))
	encoded := to.NewEncodedObject()
	if err := (&object.Tree{Entries: entries}).Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return to.SetEncodedObject(encoded)
}

// Sub returns a directory as a tree of its own, in which no submodule is mounted.
func (t *Tree) Sub(dir string) (*Tree, error) {
	entry, err := t.Stat(dir)
	if err == nil && entry.Kind != Dir {
		err = fmt.Errorf("%s: %w", dir, errNotDir)
	}
	if err != nil {
		return nil, err
	}
	return &Tree{objects: t.objects, root: entry.Hash, log: Log{}}, nil
}
