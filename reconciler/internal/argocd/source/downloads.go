package source

import (
	"context"
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// Every download of a service is made in this file, so that a shared cache can remember it. Each has a timeout of its
// own, so that a render which is running out of time cannot leave a failure behind for others.

func downloadWithTimeout[T any](s *Service, download func(context.Context) (T, error)) func() (T, error) {
	return func() (T, error) {
		ctx, cancel := s.withTimeout()
		defer cancel()
		value, err := download(ctx)
		return value, rewordFetchError(err)
	}
}

func (s *Service) openGit(url string, credentials Credentials) (git.Repository, error) {
	repository, err := git.Open(url, s.localRepos, s.access(credentials))
	return repository, rewordFetchError(err)
}

func (s *Service) gitRefs(repository git.Repository, url string, credentials Credentials) (git.Refs, error) {
	list := func() (git.Refs, error) {
		refs, err := repository.Refs()
		return refs, rewordFetchError(err)
	}
	if repository.IsLocal() {
		return list()
	}
	return remember(s, s.download(url, "refs", credentials), list)
}

// gitCheckout returns the files at a commit. Files that were downloaded are in the cache on disk, so only a failure is
// remembered.
func (s *Service) gitCheckout(repository git.Repository, url, commit string, credentials Credentials) (checkout, error) {
	open := func() (checkout, error) {
		files, commit, err := repository.Checkout(commit)
		return checkout{repoURL: url, revision: commit, files: files}, rewordFetchError(err)
	}
	if repository.IsLocal() {
		return open()
	}
	return rememberIf(s, s.download(url, "commit "+commit, credentials), func(c checkout) bool { return c.files == nil }, open)
}

func (s *Service) chartVersions(chart registry.Chart, credentials Credentials) ([]string, error) {
	return remember(s, s.download(chart.Repository, "versions "+chart.Name, credentials), downloadWithTimeout(s, chart.Versions))
}

func (s *Service) pullChart(chart registry.Chart, version string, credentials Credentials) (*filetree.Tree, error) {
	item := fmt.Sprint("chart ", chart.Name, " ", version, " ", chart.PassCredentials)
	return s.pull(s.download(chart.Repository, item, credentials), chart.Pull, version)
}

func (s *Service) pullArtifact(url, digest string, credentials Credentials) (*filetree.Tree, error) {
	return s.pull(s.download(url, "artifact "+digest, credentials), registry.NewArtifact(s.access(credentials), url).Pull, digest)
}

// pull remembers only a failure, for the same reason as gitCheckout.
func (s *Service) pull(key downloadKey, pull func(context.Context, string) (*filetree.Tree, error), revision string) (*filetree.Tree, error) {
	return rememberIf(s, key, func(files *filetree.Tree) bool { return files == nil },
		downloadWithTimeout(s, func(ctx context.Context) (*filetree.Tree, error) { return pull(ctx, revision) }))
}

func (s *Service) artifactDigest(url, revision string, credentials Credentials) (string, error) {
	return remember(s, s.download(url, "digest "+revision, credentials), func() (string, error) {
		ctx, cancel := s.withTimeout()
		defer cancel()
		return resolveDigest(ctx, registry.NewArtifact(s.access(credentials), url), revision)
	})
}

// getFile downloads a file. As in Argo CD, the request carries no repository credentials.
func (s *Service) getFile(url string, credentials Credentials) ([]byte, error) {
	endpoint := s.access(credentials).Endpoint(url)
	endpoint.Login = remote.Login{}
	return remember(s, s.download(url, "file", credentials), downloadWithTimeout(s, endpoint.Get))
}
