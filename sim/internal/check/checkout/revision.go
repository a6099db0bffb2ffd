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

// maxFiles bounds a revision, because a few trees that refer to each other repeatedly can expand to billions of files.
const maxFiles = 2_000_000

// Revision is the checkout's files at one commit. The working tree has a commit that exists only in memory.
type Revision struct {
	Commit plumbing.Hash

	objects *objects
	files   entries // includes the folders
}

// entry is a file, symlink, submodule or folder.
type entry struct {
	mode filemode.FileMode
	hash plumbing.Hash
}

// entries maps paths from the repository's root to what is there.
type entries map[string]entry

func readRevision(objects *objects, hash plumbing.Hash) (*Revision, error) {
	commit, err := object.GetCommit(objects, hash)
	if err != nil {
		return nil, err
	}
	r := &Revision{Commit: hash, objects: objects, files: entries{}}
	return r, r.readTree(commit.TreeHash, "")
}

func (r *Revision) readTree(hash plumbing.Hash, dir string) error {
	tree, err := object.GetTree(r.objects, hash)
	if err != nil {
		return err
	}
	for _, child := range tree.Entries {
		name := path.Join(dir, child.Name)
		if r.files[name] = (entry{mode: child.Mode, hash: child.Hash}); len(r.files) > maxFiles {
			return fmt.Errorf("it has more than %d files", maxFiles)
		}
		if child.Mode == filemode.Dir {
			if err := r.readTree(child.Hash, name); err != nil {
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
	mode := r.files[name].mode
	return mode.IsFile() && mode != filemode.Symlink
}

// Edited returns the sorted paths of the regular files that are in both revisions and differ in content.
func (r *Revision) Edited(other *Revision) []string {
	return slices.DeleteFunc(r.Files(), func(name string) bool { return !other.isRegular(name) || other.files[name].hash == r.files[name].hash })
}

// Changed returns the sorted paths of the files, symlinks and submodules that are in only
// one of the revisions, or differ in content or mode. "git diff --no-renames" lists the same paths.
func (r *Revision) Changed(other *Revision) []string {
	var changed []string
	for _, files := range []entries{r.files, other.files} {
		for name, file := range files {
			if file.mode != filemode.Dir && r.files[name] != other.files[name] {
				changed = append(changed, name)
			}
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// Has reports whether anything is at a path.
func (r *Revision) Has(name string) bool {
	_, ok := r.files[path.Clean(name)]
	return ok || path.Clean(name) == "."
}

// IsFolder reports whether a folder is at a path.
func (r *Revision) IsFolder(name string) bool {
	return path.Clean(name) == "." || r.files[path.Clean(name)].mode == filemode.Dir
}

// Read returns a regular file's content.
func (r *Revision) Read(name string) ([]byte, error) {
	if !r.isRegular(name) {
		return nil, fmt.Errorf("%s is not a regular file: %w", name, fs.ErrInvalid)
	}
	blob, err := r.objects.EncodedObject(plumbing.BlobObject, r.files[name].hash)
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
