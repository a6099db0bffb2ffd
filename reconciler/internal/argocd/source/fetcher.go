package source

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// The methods in this file implement [render.Fetcher], with the app's credentials.

// Get downloads a file. As in Argo CD, the request carries no repository credentials.
func (j *job) Get(url string) ([]byte, error) {
	j.narrowScope(sameRequest)
	endpoint := j.service.access(j.Credentials).Endpoint(url)
	endpoint.Login = remote.Login{}
	content, err := endpoint.Get(j.ctx)
	if err == nil {
		err = yamltext.Check(content)
	}
	return content, err
}

// Chart downloads the highest version of a chart that meets a constraint.
func (j *job) Chart(repository, name, constraint string) (filetree.FS, error) {
	j.narrowScope(sameRequest)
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
	available, err := chart.Versions(j.ctx)
	if err != nil {
		return nil, rewordFetchError(err)
	}
	version, err := versions.Highest(parsed, "", available)
	if err != nil {
		return nil, fmt.Errorf("can't get a valid version for %s %s in %s: %w", name, constraint, fetch.Redact(repository), rewordFetchError(err))
	}
	return j.pull(chart, version)
}

func (j *job) pull(chart registry.Chart, version string) (filetree.FS, error) {
	files, err := chart.Pull(j.ctx, version)
	if err != nil {
		return nil, rewordFetchError(err)
	}
	return files, nil
}

// Checkout returns the files of a git repository at a branch, tag or commit.
func (j *job) Checkout(url, ref string) (filetree.FS, error) {
	repository, err := git.Open(url, j.service.localRepos, j.service.access(j.Credentials))
	if err != nil {
		return nil, rewordFetchError(err)
	}
	j.narrowScope(sameRequest)
	commit := ref
	if !git.IsSHA(ref) {
		if repository.IsLocal() {
			j.narrowScope(uncacheable)
		}
		refs, err := repository.Refs()
		if err != nil {
			return nil, rewordFetchError(err)
		}
		var found bool
		if commit, found = refs.Lookup(cmp.Or(ref, "HEAD")); !found {
			return nil, unknownRevisionError(cmp.Or(ref, "HEAD"))
		}
	}
	c, err := j.track(checkoutCommit(repository, url, commit))
	if err != nil {
		return nil, err
	}
	return c.files, nil
}
