package source

import (
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
)

// Refs is what a repository offered at one moment. It survives a trip through JSON.
type Refs struct {
	// Git gives the commit of HEAD and of each ref, by full name.
	Git git.Refs `json:"git,omitempty"`
	// Versions are those of a chart, or the tags of an OCI repository.
	Versions []string `json:"versions,omitempty"`
	// Digest is what an OCI source's target revision pointed at.
	Digest string `json:"digest,omitempty"`
}

// NeedsRefs reports whether [Resolve] looks at the refs. It does not for a
// whole commit hash, an exact chart version or a digest.
func NeedsRefs(src api.ApplicationSource) bool {
	switch originOf(src) {
	case fromArtifact:
		return !registry.IsDigest(src.TargetRevision)
	case fromChart:
		return !versions.IsExact(src.TargetRevision)
	default:
		return !git.IsSHA(src.TargetRevision)
	}
}

// RefsKey is equal for sources that can share one answer of [Service.Refs].
func RefsKey(src api.ApplicationSource) string {
	switch url := remote.Normalize(src.RepoURL); originOf(src) {
	case fromArtifact:
		return url + " " + src.TargetRevision
	case fromChart:
		return url + " " + src.Chart
	default:
		return url
	}
}

// Refs asks a source's repository what it has now.
func (s *Service) Refs(src api.ApplicationSource, credentials Credentials) (refs Refs, err error) {
	if s.outage != nil {
		if err := s.outage(); err != nil {
			return refs, err
		}
	}
	access := s.access(credentials)
	switch originOf(src) {
	case fromArtifact:
		ctx, cancel := s.deadline()
		defer cancel()
		if refs.Digest, err = registry.NewArtifact(access, src.RepoURL).Digest(ctx, src.TargetRevision); err != nil {
			err = fmt.Errorf("failed to resolve revision %q: %w", src.TargetRevision, err)
		}
	case fromChart:
		ctx, cancel := s.deadline()
		defer cancel()
		refs.Versions, err = chartOf(src, access).Versions(ctx)
	default:
		var repository git.Repository
		if repository, err = git.Open(src.RepoURL, s.atHand, access); err == nil {
			refs.Git, err = repository.Refs()
		}
	}
	return refs, err
}

// Resolve returns the commit, chart version or digest that a source's target
// revision stands for. An abbreviated commit hash stays so until it is rendered.
func Resolve(src api.ApplicationSource, refs Refs) (string, error) {
	if !NeedsRefs(src) {
		return src.TargetRevision, nil
	}
	switch originOf(src) {
	case fromArtifact:
		return refs.Digest, nil
	case fromChart:
		version, err := versions.Best(src.TargetRevision, "", refs.Versions)
		if err != nil {
			return "", fmt.Errorf("invalid revision: %w", err)
		}
		return version, nil
	default:
		return refs.Git.Resolve(src.TargetRevision, src.TagPrefix)
	}
}

// checkout returns a source's files at a resolved revision, and that revision in full.
func (s *Service) checkout(src api.ApplicationSource, revision string, credentials Credentials) (*tree.Tree, string, error) {
	access := s.access(credentials)
	if originOf(src) == fromGit {
		repository, err := git.Open(src.RepoURL, s.atHand, access)
		if err != nil {
			return nil, "", err
		}
		return repository.Checkout(revision)
	}
	pull := chartOf(src, access).Pull
	if originOf(src) == fromArtifact {
		pull = registry.NewArtifact(access, src.RepoURL).Pull
	}
	ctx, cancel := s.deadline()
	defer cancel()
	files, err := pull(ctx, revision)
	return files, revision, err
}

// origin is the kind of place that a source's files come from.
type origin int

const (
	fromGit origin = iota
	fromChart
	fromArtifact
)

func originOf(src api.ApplicationSource) origin {
	switch {
	case registry.IsOCI(src.RepoURL):
		return fromArtifact
	case src.Chart != "":
		return fromChart
	default:
		return fromGit
	}
}

func chartOf(src api.ApplicationSource, access remote.Access) registry.Chart {
	return registry.Chart{Access: access, Repository: src.RepoURL, Name: src.Chart, PassCredentials: src.Helm != nil && src.Helm.PassCredentials}
}
