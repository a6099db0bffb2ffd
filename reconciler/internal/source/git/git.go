package git

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/reconciler/internal/source/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/tree"
)

// Repositories finds the repositories that are at hand without a network.
type Repositories interface {
	// Open returns the repository that a URL stands for, or nil if it is to be fetched.
	Open(url string) (storer.Storer, error)
}

// Client reaches git repositories. Any goroutine may use it.
type Client struct {
	AtHand Repositories // may be nil
}

func (c Client) local(url string) (storer.Storer, error) {
	if c.AtHand != nil {
		if repo, err := c.AtHand.Open(url); repo != nil || err != nil {
			return repo, err
		}
	}
	return nil, remote.Missingf(remote.Offline, url, "%s is not at hand", url)
}

// Refs lists a repository's refs as they are now.
func (c Client) Refs(url string) (Refs, error) {
	repo, err := c.local(url)
	if err != nil {
		return nil, fmt.Errorf("failed to list refs: %w", err)
	}
	return storedRefs(repo)
}

// Checkout returns the files at a whole or abbreviated commit hash, and the whole hash.
func (c Client) Checkout(url, revision string) (*tree.Tree, string, error) {
	repo, err := c.local(url)
	if err != nil {
		return nil, "", err
	}
	commit, err := findCommit(repo, revision)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, "", UnknownRevision(revision)
	} else if err != nil {
		return nil, "", err
	}
	files := tree.New(repo, commit.TreeHash)
	return files, commit.Hash.String(), files.Check()
}
