// Package repos holds the git repositories that a world has at hand: hosted
// ones, which live in the store and so are saved, forked and rewound with it,
// and folders on this computer that stand for a URL.
package repos

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/store"
)

// Name reduces every spelling of a repository's URL to one:
// "git@Example.com:team/app.git" and "https://example.com/team/app/" both give
// "example.com/team/app". So does the address at which it is served,
// "http://127.0.0.1:8080/git/example.com/team/app.git".
func Name(url string) string {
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
	folders map[string]string // by Name
}

// New returns the repositories hosted in s, and those in folders, by URL.
func New(s *store.Store, folders map[string]string) (*Set, error) {
	set := &Set{store: s, folders: map[string]string{}}
	for url, folder := range folders {
		if _, err := openFolder(folder); err != nil {
			return nil, fmt.Errorf("repository %s: %w", url, err)
		}
		set.folders[Name(url)] = folder
	}
	return set, nil
}

// Open returns the repository that url stands for, as last sealed, or nil if
// there is none. It needs no turn.
func (s *Set) Open(url string) (storer.Storer, error) {
	if folder, ok := s.folders[Name(url)]; ok {
		return openFolder(folder)
	}
	if hosted := hostedAt(s.store.Sealed(), Name(url)); hosted.exists() {
		return hosted, nil
	}
	return nil, nil
}

// Hosted returns the sorted names of the hosted repositories, as last published. It needs no turn.
func (s *Set) Hosted() []string {
	var names []string
	for key := range store.RecordsAt[string](s.store.Published(), refsTable).All("") {
		if key.Name == plumbing.HEAD.String() {
			names = append(names, key.Namespace)
		}
	}
	return names
}

// refuseFolder is the error for a write to a repository that a folder stands for, or nil.
func (s *Set) refuseFolder(url string) error {
	if folder, ok := s.folders[Name(url)]; ok {
		return fmt.Errorf("%s stands for the folder %s: commit there with git", url, folder)
	}
	return nil
}

// openFolder opens a repository afresh, so that it shows commits made since the last time.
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
		return nil, fmt.Errorf("%s is not the root of a git repository; run git init there and commit, or name the root", folder)
	}
	return memory.NewStorage(), nil
}
