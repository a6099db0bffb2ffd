// Package checkout presents a folder, and the git history that it may have, as
// a repository at one revision or another. It never writes to either, runs no
// program, and follows no link out of the folder.
package checkout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Checkout is a working tree.
type Checkout struct {
	// Folder is the repository's root, and Scope the path in it that was asked for, or ".".
	Folder, Scope string
	// Remotes are the URLs of its remotes.
	Remotes []string
	// Partial is set for a clone that may lack branches, tags or commits of its origin.
	Partial bool

	repository *git.Repository // nil for a plain folder
	objects    *objects
	work       *Revision
}

// Open reads the working tree that dir is in. A folder of which git sees nothing stands alone.
func Open(dir string) (*Checkout, error) {
	folder, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; to check one file, name it with --root", dir)
	}
	repository, err := git.PlainOpenWithOptions(folder, &git.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if errors.Is(err, git.ErrRepositoryNotExists) {
		return OpenPlain(folder, "")
	}
	c := &Checkout{}
	if err == nil {
		err = c.attach(repository, folder)
	}
	if err == nil {
		err = c.readWorkingTree("")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the checkout %s: %w", dir, err)
	}
	if c.Scope != "." && !c.work.IsFolder(c.Scope) {
		return OpenPlain(folder, "")
	}
	return c, nil
}

// OpenPlain reads a folder without regard to git: all of it, or only the file of the given name.
func OpenPlain(folder, only string) (*Checkout, error) {
	c := &Checkout{Folder: folder, Scope: ".", objects: newObjects(folder, nil)}
	if err := c.readWorkingTree(only); err != nil {
		return nil, fmt.Errorf("reading %s: %w", folder, err)
	}
	return c, nil
}

// Resolve returns the absolute path, without links, of something that exists.
func Resolve(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", name)
	}
	return resolved, err
}

func (c *Checkout) attach(repository *git.Repository, folder string) error {
	worktree, err := repository.Worktree()
	if err != nil {
		return err
	}
	// Opened again, so that a clone that borrows objects from another can find them.
	storage := filesystem.NewStorageWithOptions(repository.Storer.(*filesystem.Storage).Filesystem(), cache.NewObjectLRUDefault(),
		filesystem.Options{AlternatesFS: osfs.New("/")})
	repository.Storer = storage
	c.Folder, c.repository = worktree.Filesystem.Root(), repository
	c.Scope, _ = c.Locate(folder)
	c.objects = newObjects(c.Folder, storage)
	lenders, _ := dotgit.NewWithOptions(storage.Filesystem(), dotgit.Options{AlternatesFS: osfs.New("/")}).Alternates() // most clones have none
	for _, lender := range lenders {
		c.objects.borrowed = append(c.objects.borrowed, filesystem.NewObjectStorage(lender, cache.NewObjectLRUDefault()))
	}

	settings, err := repository.Config()
	if err != nil {
		return err
	}
	shallow, _ := storage.Shallow() // a list that cannot be read shows when a commit is missed
	c.Partial = len(shallow) > 0
	for _, remote := range settings.Remotes {
		c.Remotes = append(c.Remotes, remote.URLs...)
		c.Partial = c.Partial || len(remote.Fetch) == 1 && !remote.Fetch[0].IsWildcard()
	}
	slices.Sort(c.Remotes)
	return nil
}

// Locate turns a resolved path into one from the repository's root, if it is inside.
func (c *Checkout) Locate(resolved string) (path string, inside bool) {
	relative, err := filepath.Rel(c.Folder, resolved)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// WorkingTree is the files as they are, with uncommitted edits and without what git ignores.
func (c *Checkout) WorkingTree() *Revision { return c.work }

// At returns a committed revision, which is named as git would name it.
func (c *Checkout) At(name string) (*Revision, error) {
	if c.repository == nil {
		return nil, fmt.Errorf("%s is not in a git repository, so it has no revision %s", c.Folder, name)
	}
	hash, err := c.repository.ResolveRevision(plumbing.Revision(name))
	if err != nil && !strings.Contains(name, "/") { // CI often has a branch only as its origin's
		hash, err = c.repository.ResolveRevision(plumbing.Revision("origin/" + name))
	}
	if err != nil {
		return nil, fmt.Errorf("unknown revision %q; fetch it first, since a clone made for CI often has only the last commit", name)
	}
	commit, err := object.GetCommit(c.objects, *hash)
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", name, err)
	}
	revision := &Revision{Commit: commit.Hash, objects: c.objects, files: map[string]object.TreeEntry{}}
	if err := revision.list(commit.TreeHash, ""); err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", name, err)
	}
	return revision, nil
}
