package source

import (
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// checkout is the files of a repository at one revision.
type checkout struct {
	repoURL, chart string
	// revision is written in full.
	revision string
	files    *filetree.Tree
}

// reads labels the paths that were accessed in the checkout.
func (c checkout) reads(paths filetree.Paths) Reads {
	return Reads{RepoURL: fetch.Redact(c.repoURL), Chart: c.chart, Revision: c.revision, Paths: paths}
}

// checkout returns a source's files at a resolved revision.
func (s *Service) checkout(src api.ApplicationSource, revision string, credentials Credentials) (checkout, error) {
	access := s.access(credentials)
	if repoTypeOf(src) == gitRepo {
		repository, err := git.Open(src.RepoURL, s.localRepos, access)
		if err != nil {
			return checkout{}, rewordFetchError(err)
		}
		return checkoutCommit(repository, src.RepoURL, revision)
	}
	c, pull := checkout{repoURL: src.RepoURL, revision: revision}, registry.NewArtifact(access, src.RepoURL).Pull
	if repoTypeOf(src) == helmRepo {
		c.chart, pull = src.Chart, chartOf(src, access).Pull
	}
	ctx, cancel := s.withTimeout()
	defer cancel()
	var err error
	c.files, err = pull(ctx, revision)
	return c, rewordFetchError(err)
}

func checkoutCommit(repository git.Repository, url, commit string) (checkout, error) {
	files, commit, err := repository.Checkout(commit)
	return checkout{repoURL: url, revision: commit, files: files}, rewordFetchError(err)
}

// repoType is the type of repository that a source's files come from.
type repoType int

const (
	gitRepo  repoType = iota
	helmRepo          // a chart in a Helm repository, or in an OCI registry whose URL has no scheme
	ociRepo           // an artifact at an oci:// URL
)

func repoTypeOf(src api.ApplicationSource) repoType {
	switch {
	case registry.IsOCI(src.RepoURL):
		return ociRepo
	case src.Chart != "":
		return helmRepo
	default:
		return gitRepo
	}
}

func chartOf(src api.ApplicationSource, access remote.Access) registry.Chart {
	return registry.Chart{Access: access, Repository: src.RepoURL, Name: src.Chart, PassCredentials: src.Helm != nil && src.Helm.PassCredentials}
}
