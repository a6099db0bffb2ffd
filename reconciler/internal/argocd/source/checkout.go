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
	c := checkout{repoURL: src.RepoURL, revision: revision}
	var err error
	switch repoTypeOf(src) {
	case helmRepo:
		c.chart = src.Chart
		c.files, err = s.pullChart(chartOf(src, s.access(credentials)), revision, credentials)
	case ociRepo:
		c.files, err = s.pullArtifact(src.RepoURL, revision, credentials)
	default:
		var repository git.Repository
		if repository, err = s.openGit(src.RepoURL, credentials); err == nil {
			return s.gitCheckout(repository, src.RepoURL, revision, credentials)
		}
	}
	return c, err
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
