package git

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// Repositories finds the repositories that are at hand without a network.
type Repositories interface {
	// Open returns the repository that a URL stands for, or nil if it is to be fetched.
	Open(url string) (storer.Storer, error)
}

// private is a repository at hand that may ask for a password, as a server would.
type private interface{ Password() string }

// Repository is one git repository, at hand or remote. It belongs to one goroutine at a time.
type Repository struct {
	local    storer.Storer
	endpoint remote.Endpoint
}

// Open finds a repository, and contacts nobody. AtHand may be nil.
func Open(url string, atHand Repositories, access remote.Access) (Repository, error) {
	if atHand != nil {
		if local, err := atHand.Open(url); local != nil || err != nil {
			if guarded, ok := local.(private); ok && guarded.Password() != "" {
				if endpoint := access.Endpoint(url); endpoint.Login.Password != guarded.Password() {
					return Repository{}, fmt.Errorf("failed to list refs: %w", endpoint.Unauthenticated())
				}
			}
			return Repository{local: local}, err
		}
	}
	return Repository{endpoint: access.Endpoint(url)}, nil
}

// AtHand reports whether the repository is read without a network.
func (r Repository) AtHand() bool { return r.local != nil }

// Refs lists the refs as they are now or, offline, as they last were.
func (r Repository) Refs() (Refs, error) {
	if r.AtHand() {
		return storedRefs(r.local)
	}
	var refs Refs
	server, err := newServer(r.endpoint)
	if err != nil {
		return nil, fmt.Errorf("failed to list refs: %w", err)
	}
	text, err := r.endpoint.Latest("refs", server.listRefs)
	if err == nil {
		err = json.Unmarshal(text, &refs)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to list refs: %w", err)
	}
	return refs, nil
}

// Checkout returns the files at a whole or abbreviated commit hash, and the whole hash.
func (r Repository) Checkout(revision string) (*tree.Tree, string, error) {
	objects := r.local
	if !r.AtHand() {
		var err error
		if objects, err = fetched(r.endpoint, revision); err != nil {
			return nil, "", err
		}
	}
	commit, err := findCommit(objects, revision)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, "", UnknownRevision(revision)
	} else if err != nil {
		return nil, "", err
	}
	files := tree.New(objects, commit.TreeHash)
	return files, commit.Hash.String(), files.Check()
}
