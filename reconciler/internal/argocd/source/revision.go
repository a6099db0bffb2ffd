package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
)

// Refs is what a repository advertised at one moment. It is stored as JSON.
type Refs struct {
	// Git maps "HEAD" and the full name of each ref to a commit hash.
	Git git.Refs `json:"git,omitempty"`
	// Versions lists the versions of a chart.
	Versions []string `json:"versions,omitempty"`
	// Digest is the digest that an OCI source's target revision pointed to.
	Digest string `json:"digest,omitempty"`
}

// NeedsRefs reports whether [Resolve] needs the refs. It does not for a full commit hash, an exact chart version or a
// digest.
func NeedsRefs(src api.ApplicationSource) bool {
	switch repoTypeOf(src) {
	case ociRepo:
		return !registry.IsDigest(src.TargetRevision)
	case helmRepo:
		return !versions.IsExact(src.TargetRevision)
	default:
		return !git.IsSHA(src.TargetRevision)
	}
}

// RefsKey returns a key that is equal for sources that can share one result of [Service.Refs].
func RefsKey(src api.ApplicationSource) string {
	switch url := normalizeURL(src.RepoURL); repoTypeOf(src) {
	case ociRepo:
		return url + " " + src.TargetRevision
	case helmRepo:
		return url + " " + src.Chart
	default:
		return url
	}
}

// Refs lists the current refs of a source's repository.
func (s *Service) Refs(src api.ApplicationSource, credentials Credentials) (refs Refs, err error) {
	if s.outage != nil {
		if err := s.outage(); err != nil {
			return refs, err
		}
	}
	switch repoTypeOf(src) {
	case ociRepo:
		if refs.Digest, err = s.artifactDigest(src.RepoURL, src.TargetRevision, credentials); err != nil {
			err = fmt.Errorf("failed to resolve revision %q: %w", src.TargetRevision, err)
		}
	case helmRepo:
		refs.Versions, err = s.chartVersions(chartOf(src, s.access(credentials)), credentials)
	default:
		var repository git.Repository
		if repository, err = s.openGit(src.RepoURL, credentials); err == nil {
			refs.Git, err = s.gitRefs(repository, src.RepoURL, credentials)
		}
	}
	return refs, err
}

// LatestRevisions resolves the target revision of each source of a request. The error is an [*Error].
func (s *Service) LatestRevisions(request Request) ([]string, error) {
	revisions := make([]string, len(request.Sources))
	for i, src := range request.Sources {
		var refs Refs
		var err error
		if NeedsRefs(src) {
			refs, err = s.Refs(src, request.Credentials.ForProject(request.Project))
		}
		if err == nil {
			revisions[i], err = Resolve(src, refs)
		}
		if err != nil {
			return nil, NewError(i, len(revisions), err)
		}
	}
	return revisions, nil
}

// Resolve returns the commit, chart version or digest for a source's target revision. An abbreviated commit hash stays
// abbreviated until the source is rendered.
func Resolve(src api.ApplicationSource, refs Refs) (string, error) {
	if !NeedsRefs(src) {
		return src.TargetRevision, nil
	}
	switch repoTypeOf(src) {
	case ociRepo:
		return refs.Digest, nil
	case helmRepo:
		version, err := resolveVersion(src.TargetRevision, "", refs.Versions)
		if err != nil {
			return "", fmt.Errorf("invalid revision: %w", err)
		}
		return version, nil
	default:
		if isRefOnly(src) {
			src.TagPrefix = "" // Argo CD ignores it for such a source
		}
		return resolveGitRevision(refs.Git, src.TargetRevision, src.TagPrefix)
	}
}

// resolveGitRevision returns the commit for a branch, tag, version range or hash. A revision that looks like an
// abbreviated hash and is not the name of a ref is returned as it is, without checking that the commit exists.
func resolveGitRevision(refs git.Refs, revision, tagPrefix string) (string, error) {
	if revision == "" || revision == "HEAD" {
		revision = "HEAD"
	} else if tag, err := resolveVersion(revision, tagPrefix, refs.Tags()); err == nil {
		revision = tag
	}
	// git also accepts heads/main and tags/v1, but Argo CD knows a branch or tag only by its full or its shortest name.
	if strings.HasPrefix(revision, "heads/") || strings.HasPrefix(revision, "tags/") {
		refs = maps.Clone(refs)
		delete(refs, "refs/"+revision)
	}
	if commit, ok := refs.Lookup(revision); ok {
		return commit, nil
	}
	if git.IsShortSHA(revision) {
		return revision, nil
	}
	return "", unknownRevisionError(revision)
}

// resolveDigest returns the digest of an OCI tag, or of the highest tag in a version range.
func resolveDigest(ctx context.Context, artifact registry.Artifact, revision string) (string, error) {
	if versions.IsRange(revision) {
		tags, err := artifact.Tags(ctx)
		if err != nil {
			return "", fmt.Errorf("error fetching tags: %w", err)
		}
		if revision, err = resolveVersion(revision, "", tags); err != nil {
			return "", fmt.Errorf("no version for constraints: %w", err)
		}
	}
	digest, err := artifact.Digest(ctx, revision)
	if err != nil {
		return "", fmt.Errorf("cannot get digest for revision %s: %w", revision, err)
	}
	return digest, nil
}

// resolveVersion returns the highest tag that consists of the prefix and a version that meets the constraint in
// revision. An exact version is returned whether or not it is among the tags.
func resolveVersion(revision, prefix string, tags []string) (string, error) {
	if versions.IsExact(revision) {
		return prefix + revision, nil
	}
	constraint, err := semver.NewConstraint(revision)
	if err != nil {
		if prefix == "" && slices.Contains(tags, revision) {
			return revision, nil
		}
		return "", fmt.Errorf("failed to determine semver constraint: %w", err)
	}
	tag, err := versions.Highest(constraint, prefix, tags)
	return tag, rewordFetchError(err)
}
