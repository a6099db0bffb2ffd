// Package checkout reads a folder, and the git history that it may have, as a
// repository at any revision.
//
// A git checkout is read with the git program, and a plain folder without it.
// No program that the repository names is run, and no symlink is followed out of
// the folder. Nothing is written to the folder or its .git, except for the
// objects that a partial clone has to fetch. (When git expands a sparse index, it
// also updates the modification time of the object files that hold its trees.)
package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Checkout is a working tree and its repository. It is safe for concurrent use, and needs no closing.
type Checkout struct {
	// Folder is the repository's root, and Scope the path in it that was asked for, or ".".
	Folder, Scope string
	// Remotes are the URLs of its remotes, both as configured and as url.*.insteadOf rewrites them.
	Remotes []string
	// Partial is set for a clone that may lack branches, tags or commits of its origin,
	// such as a shallow or single-branch clone. A clone made with --filter lacks none of these.
	Partial bool
	// Filtered lists, sorted by path, the files whose uncommitted edits the working tree's revision lacks.
	Filtered []FilteredFile

	repository *repository // nil for a plain folder
	objects    *objects
	work       *Revision
}

// Options says how a checkout is read.
type Options struct {
	// Offline forbids fetching the objects that a partial clone lacks. Needing one is then an [ErrMissingObjects].
	Offline bool
}

// Open is [OpenWith] with the default options.
func Open(dir string) (*Checkout, error) { return OpenWith(context.Background(), dir, Options{}) }

// OpenWith reads the working tree that dir is in. If dir is in no repository, or git would
// stage nothing in it, it is read as a plain folder. Cancelling ctx stops a partial clone's
// fetches, including those that later reads start.
func OpenWith(ctx context.Context, dir string, options Options) (*Checkout, error) {
	folder, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; to check one file, name it with --root", dir)
	}
	root, found := findRoot(folder)
	if !found {
		return OpenPlain(folder, "")
	}
	c := &Checkout{Folder: root}
	c.Scope, _ = c.Locate(folder)
	if err := c.readRepository(ctx, options); err != nil {
		return nil, fmt.Errorf("reading the checkout %s: %w", dir, err)
	}
	if !c.work.IsFolder(c.Scope) {
		return OpenPlain(folder, "")
	}
	return c, nil
}

// findRoot returns the nearest folder, from the given one upwards, that has a .git.
func findRoot(folder string) (root string, found bool) {
	for {
		// In a linked worktree or a submodule, .git is a file that names the real folder.
		for _, name := range []string{".git", ".git/HEAD"} {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Mode().IsRegular() {
				return folder, true
			}
		}
		if filepath.Dir(folder) == folder {
			return "", false
		}
		folder = filepath.Dir(folder)
	}
}

func (c *Checkout) readRepository(ctx context.Context, options Options) (err error) {
	if c.repository, err = openRepository(c.Folder); err != nil {
		return err
	}
	if c.Remotes, err = c.repository.remoteURLs(); err != nil {
		return err
	}
	c.Partial = c.repository.shallow || c.repository.config.omitsBranches()
	c.objects = newObjects(c.Folder)
	c.objects.database = newDatabase(c.repository, newFetcher(ctx, c.repository, options.Offline))
	var files entries
	if files, c.Filtered, err = stageWorkingTree(c.repository, c.objects); err != nil {
		return err
	}
	c.work, err = commitInMemory(c.objects, files)
	return err
}

// OpenPlain reads a folder without git: all of it that its .gitignore files allow, or only the file of the given name.
func OpenPlain(folder, only string) (*Checkout, error) {
	c := &Checkout{Folder: folder, Scope: ".", objects: newObjects(folder)}
	files, err := scanPlainFolder(c.objects, only)
	if err == nil {
		c.work, err = commitInMemory(c.objects, files)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", folder, err)
	}
	return c, nil
}

// Resolve returns the absolute path, without symlinks, of something that exists.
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

// Locate turns a resolved path into one from the repository's root, if it is inside.
func (c *Checkout) Locate(resolved string) (path string, inside bool) {
	relative, err := filepath.Rel(c.Folder, resolved)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// WorkingTree returns the files as "git add --all" would stage them.
func (c *Checkout) WorkingTree() *Revision { return c.work }

// At returns a committed revision. The name has git's syntax, such as main~2 or
// main@{upstream}, and A...B means the merge base of A and B.
func (c *Checkout) At(name string) (*Revision, error) {
	if c.repository == nil {
		return nil, fmt.Errorf("%s is not in a git repository, so it has no revision %s", c.Folder, name)
	}
	commit, err := c.repository.resolveCommit(name)
	if err != nil {
		reason := " (" + err.Error() + ")"
		if strings.HasSuffix(err.Error(), "rev-parse: Needed a single revision") { // git's words for "unknown"
			reason = ""
		}
		return nil, fmt.Errorf("unknown revision %q%s; fetch it first, since a clone made for CI often has only the last commit", name, reason)
	}
	revision, err := readRevision(c.objects, commit)
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", name, err)
	}
	return revision, nil
}
