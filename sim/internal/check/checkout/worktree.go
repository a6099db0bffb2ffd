package checkout

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// scan makes git's objects of a working tree, as "git add --all" would.
type scan struct {
	root    *os.Root
	objects *objects
	only    string
	// tracked has the index's paths and their folders, which no pattern can ignore.
	tracked map[string]bool
	// absent has, by folder, the submodules and what a sparse checkout leaves out.
	absent map[string][]object.TreeEntry
}

func (c *Checkout) readWorkingTree(only string) error {
	root, err := os.OpenRoot(c.Folder)
	if err != nil {
		return err
	}
	defer root.Close()
	s := scan{root: root, objects: c.objects, only: only, tracked: map[string]bool{}, absent: map[string][]object.TreeEntry{}}
	signature := object.Signature{Name: "gitopsim", When: time.Unix(0, 0).UTC()}
	commit := &object.Commit{Author: signature, Committer: signature, Message: "The working tree\n"}
	var ignored []gitignore.Pattern
	if c.repository != nil {
		if ignored, err = s.readIndex(c.repository.Storer.(*filesystem.Storage)); err != nil {
			return err
		}
	}
	if commit.TreeHash, _, err = s.folder(".", ignored); err != nil {
		return err
	}
	c.work = &Revision{objects: c.objects, files: map[string]object.TreeEntry{}}
	if c.work.Commit, err = s.add(commit); err != nil {
		return err
	}
	return c.work.list(commit.TreeHash, "")
}

// readIndex also returns the patterns of .git/info/exclude.
func (s scan) readIndex(storage *filesystem.Storage) ([]gitignore.Pattern, error) {
	index, err := storage.Index()
	if err != nil {
		return nil, err
	}
	for _, entry := range index.Entries {
		for name := entry.Name; name != "." && name != "/" && !s.tracked[name]; name = path.Dir(name) {
			s.tracked[name] = true
			if entry.SkipWorktree && name != entry.Name {
				s.leaveOut(name, filemode.Dir, plumbing.ZeroHash)
			}
		}
		if entry.Mode == filemode.Submodule || entry.SkipWorktree {
			s.leaveOut(entry.Name, entry.Mode, entry.Hash)
		}
	}
	exclude, err := storage.Filesystem().Open("info/exclude")
	if err != nil {
		return nil, nil //nolint:nilerr // the file is optional
	}
	defer exclude.Close()
	text, err := io.ReadAll(exclude)
	return patterns(text, "."), err
}

func (s scan) leaveOut(name string, mode filemode.FileMode, hash plumbing.Hash) {
	s.absent[path.Dir(name)] = append(s.absent[path.Dir(name)], object.TreeEntry{Name: path.Base(name), Mode: mode, Hash: hash})
}

func patterns(text []byte, dir string) (all []gitignore.Pattern) {
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			all = append(all, gitignore.ParsePattern(line, domain))
		}
	}
	return all
}

// folder returns a folder's tree, and whether anything is in it.
func (s scan) folder(dir string, ignored []gitignore.Pattern) (plumbing.Hash, bool, error) {
	listed, err := fs.ReadDir(s.root.FS(), dir)
	if err != nil && len(s.absent[dir]) == 0 {
		return plumbing.ZeroHash, false, err
	}
	var entries []object.TreeEntry
	for _, item := range listed {
		if item.Name() == ".gitignore" && item.Type().IsRegular() {
			text, _ := s.root.ReadFile(path.Join(dir, item.Name())) // a failure shows when the file is hashed
			ignored = slices.Concat(ignored, patterns(text, dir))
		}
	}
	for _, item := range listed {
		if s.wanted(dir, item, ignored) {
			mode, _ := filemode.NewFromOSFileMode(item.Type()) // sockets and devices get none, and are left out
			entries = append(entries, object.TreeEntry{Name: item.Name(), Mode: mode})
		}
	}
	for _, entry := range s.absent[dir] {
		i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == entry.Name })
		if i < 0 {
			entries = append(entries, entry)
		} else if entry.Mode == filemode.Submodule {
			entries[i] = entry
		}
	}
	for i := range entries {
		if entries[i].Hash.IsZero() {
			if entries[i].Hash, err = s.hash(path.Join(dir, entries[i].Name), entries[i].Mode, ignored); err != nil {
				return plumbing.ZeroHash, false, err
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool { return e.Hash.IsZero() })
	sort.Sort(object.TreeEntrySorter(entries))
	hash, err := s.add(&object.Tree{Entries: entries})
	return hash, len(entries) > 0, err
}

func (s scan) wanted(dir string, item fs.DirEntry, ignored []gitignore.Pattern) bool {
	name := path.Join(dir, item.Name())
	switch {
	case s.only != "":
		return name == s.only
	case item.Name() == ".git" || name == ".gitopsim" && item.IsDir():
		return false
	case s.tracked[name]:
		return true
	case item.IsDir():
		if _, err := s.root.Lstat(path.Join(name, ".git")); err == nil {
			return false // another repository
		}
	}
	return !gitignore.NewMatcher(ignored).Match(strings.Split(name, "/"), item.IsDir())
}

// hash returns the zero hash for what git would not keep.
func (s scan) hash(name string, mode filemode.FileMode, ignored []gitignore.Pattern) (plumbing.Hash, error) {
	switch mode {
	case filemode.Dir:
		if hash, filled, err := s.folder(name, ignored); filled || err != nil {
			return hash, err
		}
	case filemode.Symlink:
		target, err := s.root.Readlink(name)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		blob, _ := inMemory(plumbing.BlobObject, io.NopCloser(strings.NewReader(target))) // reading a string cannot fail
		return s.objects.SetEncodedObject(blob)
	case filemode.Regular:
		return s.file(name)
	}
	return plumbing.ZeroHash, nil
}

func (s scan) file(name string) (plumbing.Hash, error) {
	file, err := s.root.Open(name)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	_, err = io.Copy(hasher, file)
	s.objects.paths[hasher.Sum()] = name
	return hasher.Sum(), err
}

func (s scan) add(value object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return s.objects.SetEncodedObject(encoded)
}
