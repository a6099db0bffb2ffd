package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// The methods in this file implement [render.Fetcher], with the app's credentials.

// startDownload records that the render downloads something, and returns an error if the render has timed out.
func (j *job) startDownload() error {
	j.used.credentials = true
	if j.service.shared == nil {
		// What is downloaded may change at any time, so only the very same request may reuse the result.
		j.used.revisions, j.used.seed = true, true
	}
	return context.Cause(j.ctx)
}

// Get downloads a file.
func (j *job) Get(url string) ([]byte, error) {
	if err := j.startDownload(); err != nil {
		return nil, err
	}
	content, err := j.service.getFile(url, j.Credentials)
	// A render goes on without a schema that it cannot download.
	j.uncacheable = j.uncacheable || remote.ForbiddenByPolicy(err)
	return content, err
}

// Chart downloads the highest version of a chart that meets a constraint.
func (j *job) Chart(repository, name, constraint string) (filetree.FS, error) {
	if err := j.startDownload(); err != nil {
		return nil, err
	}
	if alias, ok := helm.RepositoryAlias(repository); ok {
		if repository = j.Credentials.urlOfNamedRepository(alias); repository == "" {
			return nil, fetch.Missingf(fetch.Unreachable, "@"+alias, "no repository definition for @%s: no repository Secret has that name", alias)
		}
	}
	chart := registry.Chart{
		Access: j.service.access(j.Credentials), Repository: repository, Name: name,
		PassCredentials: orZero(j.src.Helm).PassCredentials,
	}
	// Helm treats "1.2" as a range, although Argo CD treats it as an exact version.
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(constraint, "v")); err == nil {
		return j.pull(chart, constraint)
	}
	parsed, err := semver.NewConstraint(cmp.Or(constraint, "*"))
	if err != nil {
		return nil, fmt.Errorf("dependency %q has an invalid version/constraint format: %w", name, err)
	}
	available, err := j.service.chartVersions(chart, j.Credentials)
	if err != nil {
		return nil, err
	}
	version, err := versions.Highest(parsed, "", available)
	if err != nil {
		return nil, fmt.Errorf("can't get a valid version for %s %s in %s: %w", name, constraint, fetch.Redact(repository), rewordFetchError(err))
	}
	return j.pull(chart, version)
}

func (j *job) pull(chart registry.Chart, version string) (filetree.FS, error) {
	files, err := j.service.pullChart(chart, version, j.Credentials)
	if err != nil {
		return nil, err
	}
	return files, nil
}

// Checkout returns the files of a git repository at a branch, tag or commit.
func (j *job) Checkout(url, ref string) (filetree.FS, error) {
	if err := j.startDownload(); err != nil {
		return nil, err
	}
	repository, base, err := j.resolveBase(url, ref)
	if err != nil {
		j.uncacheable = true
		return nil, err
	}
	if repository.IsLocal() || j.service.shared != nil { // only then is it cheap to resolve the ref again
		j.used.bases = append(j.used.bases, base)
	}
	c, err := j.track(j.service.gitCheckout(repository, url, base.commit, j.Credentials))
	if err != nil {
		j.uncacheable = true
		return nil, err
	}
	return c.files, nil
}

// remoteBase is a ref of a repository that a kustomization includes, and the commit that the ref pointed to.
type remoteBase struct{ url, ref, commit string }

func (j *job) resolveBase(url, ref string) (git.Repository, remoteBase, error) {
	base := remoteBase{url: url, ref: ref, commit: ref}
	repository, err := j.service.openGit(url, j.Credentials)
	if err != nil || git.IsSHA(ref) {
		return repository, base, err
	}
	refs, err := j.service.gitRefs(repository, url, j.Credentials)
	if err != nil {
		return repository, base, err
	}
	var found bool
	if base.commit, found = refs.Lookup(cmp.Or(ref, "HEAD")); !found {
		err = unknownRevisionError(cmp.Or(ref, "HEAD"))
	}
	return repository, base, err
}
