package source

import (
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/versions"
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
	if src.Chart != "" {
		return !versions.IsExact(src.TargetRevision)
	}
	return !git.IsSHA(src.TargetRevision)
}

// RefsKey is equal for sources that can share one answer of [Service.Refs].
func RefsKey(src api.ApplicationSource) string {
	if src.Chart != "" {
		return NormalizeURL(src.RepoURL) + " " + src.Chart
	}
	return NormalizeURL(src.RepoURL)
}

// Refs asks a source's repository what it has now.
func (s *Service) Refs(src api.ApplicationSource, credentials Credentials) (Refs, error) {
	refs, err := s.git.Refs(src.RepoURL)
	return Refs{Git: refs}, err
}

// Resolve returns the commit, chart version or digest that a source's target
// revision stands for. An abbreviated commit hash stays so until it is rendered.
func Resolve(src api.ApplicationSource, refs Refs) (string, error) {
	if src.Chart != "" {
		return versions.Best(src.TargetRevision, "", refs.Versions)
	}
	return refs.Git.Resolve(src.TargetRevision, src.TagPrefix)
}
