package git

import (
	"encoding/json"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// LocalRepositories provides the repositories that are read without a network.
type LocalRepositories interface {
	// Open returns the repository for a URL, or nil if the URL must be fetched.
	Open(url string) (storer.Storer, error)
}

// passwordProtected is a local repository that can require a password, as a server would.
type passwordProtected interface{ Password() string }

// Repository is a local or remote git repository. It is not safe for concurrent use.
type Repository struct {
	url      string
	local    storer.Storer // nil for a remote repository
	endpoint remote.Endpoint
	// locals is where the repository's submodules are looked for first.
	locals LocalRepositories
}

// Open returns the repository at a URL, without using the network. The argument locals may be nil.
func Open(url string, locals LocalRepositories, access remote.Access) (Repository, error) {
	r := Repository{url: url, endpoint: access.Endpoint(url), locals: locals}
	if locals == nil {
		return r, nil
	}
	var err error
	r.local, err = locals.Open(url)
	if protected, ok := r.local.(passwordProtected); ok && protected.Password() != "" && r.endpoint.Login.Password != protected.Password() {
		return Repository{}, &fetch.Error{Failure: fetch.ListRefsFailed, Err: r.endpoint.AuthError()}
	}
	return r, err
}

// IsLocal reports whether the repository is read without a network.
func (r Repository) IsLocal() bool { return r.local != nil }

// Refs lists the current refs. For a remote repository while offline, it returns the cached list.
func (r Repository) Refs() (Refs, error) {
	if r.IsLocal() {
		return localRefs(r.local)
	}
	var refs Refs
	server, err := newServer(r.endpoint)
	if err != nil {
		return nil, &fetch.Error{Failure: fetch.ListRefsFailed, Err: err}
	}
	text, err := r.endpoint.FetchMutable("refs", func(e remote.Endpoint) ([]byte, error) { return server.through(e).listRefs() })
	if err == nil {
		err = json.Unmarshal(text, &refs)
	}
	if err != nil {
		return nil, &fetch.Error{Failure: fetch.ListRefsFailed, Err: err}
	}
	return refs, nil
}

// Checkout returns the files at a full or abbreviated commit hash, with those of its submodules, and the full hash.
func (r Repository) Checkout(revision string) (*filetree.Tree, string, error) {
	objects, commit, err := r.commit(revision)
	if err != nil {
		return nil, "", err
	}
	files := filetree.New(objects, commit.TreeHash)
	if err = files.Validate(); err == nil {
		err = r.mountSubmodules(files, ".", new(int))
	}
	return files, commit.Hash.String(), err
}

// Commit is a commit with its files.
type Commit struct {
	Hash, Message string
	Files         *filetree.Tree
}

// Commit is like [Repository.Checkout], for a caller that follows no symlinks: it accepts those that point out of the
// repository. Unless withSubmodules is set, each submodule is an empty directory.
func (r Repository) Commit(revision string, withSubmodules bool) (Commit, error) {
	objects, commit, err := r.commit(revision)
	if err != nil {
		return Commit{}, err
	}
	files := filetree.New(objects, commit.TreeHash)
	err = files.Validate()
	if invalid, ok := errors.AsType[*fetch.Error](err); ok && invalid.Failure == fetch.SymlinkOutside {
		err = nil
	}
	if err == nil && withSubmodules {
		err = r.mountSubmodules(files, ".", new(int))
	}
	return Commit{Hash: commit.Hash.String(), Message: commit.Message, Files: files}, err
}

// commit returns a commit, and a store that has its files.
func (r Repository) commit(revision string) (storer.Storer, *object.Commit, error) {
	objects := r.local
	if !r.IsLocal() {
		var err error
		if objects, err = downloadCommit(r.endpoint, revision); err != nil {
			return nil, nil, err
		}
	}
	commit, err := findCommit(objects, revision)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		err = &fetch.Error{Failure: fetch.UnknownRevision, Subject: revision}
	}
	return objects, commit, err
}
