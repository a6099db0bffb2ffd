package filetree

import (
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// Content is a file's bytes or, for a symlink, its target.
type Content struct {
	Data    []byte
	Symlink bool
}

// FromFiles builds an in-memory tree from files keyed by path.
func FromFiles(files map[string]Content) (*Tree, error) {
	objects := memory.NewStorage()
	root, err := Write(objects, files)
	return New(objects, root), err
}

// Write stores files as git objects, and returns the hash of the root tree.
func Write(to storer.EncodedObjectStorer, files map[string]Content) (plumbing.Hash, error) {
	cleaned := make(map[string]Content, len(files))
	for name, content := range files {
		if path.IsAbs(name) || Escapes(name) || strings.Count(name, "/") > maxDepth {
			return plumbing.ZeroHash, &fetch.Error{Failure: fetch.IllegalPath, Subject: name}
		}
		cleaned[path.Clean(name)] = content
	}
	return writeDir(to, cleaned)
}

func writeDir(to storer.EncodedObjectStorer, files map[string]Content) (plumbing.Hash, error) {
	var entries []object.TreeEntry
	dirs := map[string]map[string]Content{}
	for name, content := range files {
		if dir, rest, nested := strings.Cut(name, "/"); nested {
			if dirs[dir] == nil {
				dirs[dir] = map[string]Content{}
			}
			dirs[dir][rest] = content
			continue
		}
		entry, err := writeFile(to, name, content)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, entry)
	}
	for name, children := range dirs {
		hash, err := writeDir(to, children)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	return writeListing(to, entries)
}

func writeFile(to storer.EncodedObjectStorer, name string, content Content) (object.TreeEntry, error) {
	entry := object.TreeEntry{Name: name, Mode: filemode.Regular}
	if content.Symlink {
		entry.Mode = filemode.Symlink
	}
	var blob plumbing.MemoryObject
	blob.SetType(plumbing.BlobObject)
	_, err := blob.Write(content.Data)
	if err == nil {
		entry.Hash, err = to.SetEncodedObject(&blob)
	}
	return entry, err
}
