// Package repos holds the git repositories that a world can read without the network. A hosted repository
// lives in the store, so it is saved, forked and rewound with the world. A local repository is a folder on
// this computer that is mapped to a URL.
package repos

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/store"
)

// NormalizeURL returns the name of the repository at a URL, which is the same for every form of the URL. All
// of these give "example.com/team/app":
//
//   - git@Example.com:team/app.git
//   - https://example.com/team/app/
//   - http://127.0.0.1:8080/git/example.com/team/app.git, where gitopsim serves it
func NormalizeURL(url string) string {
	name := strings.TrimSpace(url)
	if endpoint, err := transport.NewEndpoint(name); err == nil && endpoint.Host != "" {
		name = endpoint.Host + "/" + strings.TrimPrefix(endpoint.Path, "/")
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "127.0.0.1/git/"), "localhost/git/")
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(name), "/"), ".git")
}

// Set is a world's repositories.
type Set struct {
	store   *store.Store
	folders map[string]string // by normalized URL
	opened  sync.Map          // the names of the hosted repositories that Open has returned
}

// New returns a Set with the repositories hosted in s and the local ones. folders maps each URL to its
// folder.
func New(s *store.Store, folders map[string]string) (*Set, error) {
	set := &Set{store: s, folders: map[string]string{}}
	for url, folder := range folders {
		if _, err := openFolder(folder); err != nil {
			return nil, fmt.Errorf("repository %s: %w", url, err)
		}
		set.folders[NormalizeURL(url)] = folder
	}
	return set, nil
}

// Open returns the repository for a URL, or nil if there is none. A hosted repository is read from the
// store's sealed state. It does not need the world lock.
func (s *Set) Open(url string) (storer.Storer, error) {
	if folder, ok := s.folders[NormalizeURL(url)]; ok {
		return openFolder(folder)
	}
	if h := hostedAt(s.store.Sealed(), NormalizeURL(url)); h.exists() {
		s.opened.Store(h.name, true)
		return h, nil
	}
	return nil, nil
}

// WasOpened reports whether this Set has opened the hosted repository at a URL. That is not part of the
// simulated state, so a fork or a restart forgets it.
func (s *Set) WasOpened(url string) bool {
	_, opened := s.opened.Load(NormalizeURL(url))
	return opened
}

// HostedNames returns the sorted names of the hosted repositories in the store's published state. It does not
// need the world lock.
func (s *Set) HostedNames() []string {
	var names []string
	for key := range store.RecordsAt[string](s.store.Published(), refsTable).All("") {
		if key.Name == plumbing.HEAD.String() {
			names = append(names, key.Namespace)
		}
	}
	return names
}

// checkNotLocal returns an error if the URL is mapped to a local folder, which gitopsim never writes to.
func (s *Set) checkNotLocal(url string) error {
	if folder, ok := s.folders[NormalizeURL(url)]; ok {
		return fmt.Errorf("%s is read from the local folder %s; commit in that folder with git", url, folder)
	}
	return nil
}

// openFolder opens the git repository in a folder, or returns an empty repository if the folder is empty. The
// result is not cached, so that each call sees the latest commits.
func openFolder(folder string) (storer.Storer, error) {
	repository, err := git.PlainOpenWithOptions(folder, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err == nil {
		return repository.Storer, nil
	}
	if !errors.Is(err, git.ErrRepositoryNotExists) {
		return nil, fmt.Errorf("opening %s: %w", folder, err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not the root of a git repository; run git init there and commit, or give the repository's root folder", folder)
	}
	return memory.NewStorage(), nil
}
