package toolapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	maxEditedBytes = 256 << 10
	commitsListed  = 10
	editorAuthor   = "admin <admin@example.com>"
)

// Branch is a branch of a hosted repository, as the dashboard's editor shows it.
type Branch struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	// Branches has the names of all the repository's branches.
	Branches []string `json:"branches"`
	Files    []string `json:"files"`
	// Commits has the latest commits, newest first.
	Commits []CommitSummary `json:"commits"`
}

// CommitSummary describes a commit in one line.
type CommitSummary struct {
	SHA     string    `json:"sha"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
}

// File is a file of a hosted repository.
type File struct {
	// Blob is the SHA of the file's content.
	Blob string `json:"blob"`
	Text string `json:"text"`
	// ReadOnly, if it is set, says why the file cannot be edited. Text is then empty.
	ReadOnly string `json:"readOnly,omitempty"`
}

// BranchRef names a branch of a hosted repository.
type BranchRef struct {
	// Repository is the repository's name or URL. An empty Branch means its default branch.
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
}

// FileRef names a file on a branch.
type FileRef struct {
	BranchRef
	Path string `json:"path"`
}

// FileEdit is a commit that writes or deletes one file. It has either Text or Delete.
type FileEdit struct {
	FileRef
	// Base is the Blob of the file that was edited, or empty for a new file.
	Base    string  `json:"base"`
	Text    *string `json:"text"`
	Delete  bool    `json:"delete"`
	Message string  `json:"message"`
}

// branchTip is the latest commit of a branch of a hosted repository.
type branchTip struct {
	*object.Commit
	repository storer.Storer
	branch     plumbing.ReferenceName
}

func (c API) branchTip(ref BranchRef) (tip branchTip, err error) {
	url := ref.Repository
	if !slices.Contains(c.Repositories(), repos.NormalizeURL(url)) {
		return tip, fmt.Errorf("hosted repository %s: %w", url, world.ErrNotFound)
	}
	if tip.repository, err = c.world.Repos.Open(url); err != nil {
		return tip, err
	} else if tip.repository == nil { // a rewind has just removed it
		return tip, fmt.Errorf("hosted repository %s: %w", url, world.ErrNotFound)
	}
	name := plumbing.HEAD
	if ref.Branch != "" {
		name = plumbing.NewBranchReferenceName(ref.Branch)
	}
	resolved, err := storer.ResolveReference(tip.repository, name)
	if err != nil {
		return tip, fmt.Errorf("branch %s of %s: %w", name.Short(), url, world.ErrNotFound)
	}
	tip.branch = resolved.Name()
	tip.Commit, err = object.GetCommit(tip.repository, resolved.Hash())
	return tip, err
}

// ReadBranch lists a branch of a hosted repository.
func (c API) ReadBranch(ref BranchRef) (Branch, error) {
	tip, err := c.branchTip(ref)
	if err != nil {
		return Branch{}, err
	}
	branch := Branch{Repository: repos.NormalizeURL(ref.Repository), Name: tip.branch.Short(), Commits: tip.latestCommits()}
	if branch.Branches, err = branchNames(tip.repository); err != nil {
		return Branch{}, err
	}
	branch.Files, err = tip.paths()
	return branch, err
}

func branchNames(repository storer.Storer) (names []string, err error) {
	refs, err := repository.IterReferences()
	if err != nil {
		return nil, err
	}
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		if ref.Name().IsBranch() {
			names = append(names, ref.Name().Short())
		}
		return nil
	})
	return names, err
}

func (tip branchTip) latestCommits() (commits []CommitSummary) {
	for commit := tip.Commit; commit != nil && len(commits) < commitsListed; commit, _ = commit.Parent(0) { // the first commit has no parent
		subject, _, _ := strings.Cut(commit.Message, "\n")
		commits = append(commits, CommitSummary{SHA: commit.Hash.String(), Subject: subject, Time: commit.Committer.When.UTC()})
	}
	return commits
}

// paths lists the commit's files without reading them.
func (tip branchTip) paths() ([]string, error) {
	tree, err := tip.Tree()
	if err != nil {
		return nil, err
	}
	walker := object.NewTreeWalker(tree, true, nil)
	defer walker.Close()
	paths := []string{}
	for {
		switch path, entry, err := walker.Next(); {
		case errors.Is(err, io.EOF):
			return paths, nil
		case err != nil:
			return nil, err
		case entry.Mode.IsFile():
			paths = append(paths, path)
		}
	}
}

// ReadFile returns a file from a branch of a hosted repository.
func (c API) ReadFile(ref FileRef) (File, error) {
	tip, err := c.branchTip(ref.BranchRef)
	if err != nil {
		return File{}, err
	}
	return tip.read(ref.Path)
}

func (tip branchTip) read(path string) (File, error) {
	stored, err := tip.File(path)
	if err != nil {
		return File{}, fmt.Errorf("file %s: %w", path, world.ErrNotFound)
	}
	file := File{Blob: stored.Hash.String()}
	if stored.Size > maxEditedBytes {
		file.ReadOnly = fmt.Sprintf("it is larger than %d KiB", maxEditedBytes>>10)
		return file, nil
	}
	switch text, err := stored.Contents(); {
	case err != nil:
		return File{}, err
	case stored.Mode != filemode.Regular:
		file.ReadOnly = "it is a symbolic link or an executable"
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		file.ReadOnly = "it is not UTF-8 text"
	default:
		file.Text = text
	}
	return file, nil
}

// CommitFile commits an edit, with the same effects as a push, and returns the commit's SHA. It refuses an edit
// that would overwrite a change which its author has not seen.
func (c API) CommitFile(edit FileEdit) (sha string, err error) {
	err = c.world.Do(func() error {
		tip, err := c.branchTip(edit.BranchRef)
		if err != nil {
			return err
		}
		current, err := tip.read(edit.Path)
		if err != nil && !errors.Is(err, world.ErrNotFound) {
			return err
		}
		if err := edit.checkAgainst(current); err != nil {
			return err
		}
		now := c.world.Loop.Now()
		updates, err := c.world.Repos.Commit(repos.Commit{
			URL: edit.Repository, Branch: tip.branch.Short(), Files: map[string]*string{edit.Path: edit.Text},
			Message: cmp.Or(strings.TrimSpace(edit.Message), edit.defaultMessage()), Author: fmt.Sprintf("%s %d +0000", editorAuthor, now.Unix()),
		}, now)
		if err != nil {
			return err
		}
		sha = updates[0].New.String()
		scenario.RecordPush(c.world, updates)
		if err := c.world.RecordRefUpdates(updates, c.world.PushWebhookEnabled()); err != nil {
			c.warn("refreshing after a commit: " + err.Error())
		}
		return nil
	})
	return sha, err
}

// checkAgainst returns an error if the edit cannot replace the current file, which is zero if there is none.
func (e FileEdit) checkAgainst(current File) error {
	switch {
	case e.Delete == (e.Text != nil):
		return errors.New(`give either "text" or "delete"`)
	case e.Base == "" && current.Blob != "":
		return fmt.Errorf("%s already exists; open it to change it", e.Path)
	case e.Base != current.Blob:
		return fmt.Errorf("%s has changed in git since it was opened", e.Path)
	case e.Delete:
		return nil
	case current.ReadOnly != "":
		return fmt.Errorf("%s cannot be edited here, because %s; use git", e.Path, current.ReadOnly)
	case len(*e.Text) > maxEditedBytes:
		return fmt.Errorf("%s is larger than %d KiB; push it with git", e.Path, maxEditedBytes>>10)
	case current.Blob != "" && *e.Text == current.Text:
		return fmt.Errorf("%s is unchanged, so there is nothing to commit", e.Path)
	}
	return nil
}

func (e FileEdit) defaultMessage() string {
	switch {
	case e.Delete:
		return "Delete " + e.Path
	case e.Base == "":
		return "Add " + e.Path
	}
	return "Update " + e.Path
}
