package checkout

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxFiles bounds a revision, because a few trees that repeat each other can spell billions of files.
const maxFiles = 2_000_000

// Revision is the checkout's files at one commit. The working tree has a commit that exists only in memory.
type Revision struct {
	Commit plumbing.Hash

	objects *objects
	files   map[string]object.TreeEntry // by path, with folders
}

func (r *Revision) list(hash plumbing.Hash, dir string) error {
	tree, err := object.GetTree(r.objects, hash)
	if err != nil {
		return err
	}
	for _, entry := range tree.Entries {
		name := path.Join(dir, entry.Name)
		if r.files[name] = entry; len(r.files) > maxFiles {
			return fmt.Errorf("it has more than %d files", maxFiles)
		}
		if entry.Mode == filemode.Dir {
			if err := r.list(entry.Hash, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Files returns the paths of the regular files, in order.
func (r *Revision) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.files)), func(name string) bool { return !r.isRegular(name) })
}

func (r *Revision) isRegular(name string) bool {
	mode := r.files[name].Mode
	return mode.IsFile() && mode != filemode.Symlink
}

// Edited returns the files that are in both revisions, and differ.
func (r *Revision) Edited(other *Revision) []string {
	return slices.DeleteFunc(r.Files(), func(name string) bool { return !other.isRegular(name) || other.files[name].Hash == r.files[name].Hash })
}

// Has reports whether anything is at a path.
func (r *Revision) Has(name string) bool {
	_, ok := r.files[path.Clean(name)]
	return ok || path.Clean(name) == "."
}

// IsFolder reports whether a folder is at a path.
func (r *Revision) IsFolder(name string) bool {
	return path.Clean(name) == "." || r.files[path.Clean(name)].Mode == filemode.Dir
}

// Read returns a regular file's content.
func (r *Revision) Read(name string) ([]byte, error) {
	if !r.isRegular(name) {
		return nil, fmt.Errorf("%s is not a regular file: %w", name, fs.ErrInvalid)
	}
	blob, err := r.objects.EncodedObject(plumbing.BlobObject, r.files[name].Hash)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
