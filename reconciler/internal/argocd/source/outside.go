package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// The methods here are how Helm and Kustomize reach beyond a source's own files.

// Notice says that something was left out.
func (j *job) Notice(text string) {
	if !slices.Contains(j.notices, text) {
		j.notices = append(j.notices, text)
	}
}

// Get downloads a file. As in Argo CD, no repository's credentials go with the request.
func (j *job) Get(url string) ([]byte, error) {
	j.dependOn(thisOccasion)
	endpoint := j.service.access(j.Credentials).Endpoint(url)
	endpoint.Login = remote.Login{}
	content, err := endpoint.Get(j.ctx)
	if err == nil {
		err = yamltext.Check(content)
	}
	return content, err
}

// Chart downloads the highest version of a chart that meets a constraint.
func (j *job) Chart(repository, name, constraint string) (*tree.Tree, error) {
	j.dependOn(thisOccasion)
	if alias, ok := helm.Alias(repository); ok {
		if repository = j.Credentials.Named(alias); repository == "" {
			return nil, remote.Missingf(Unreachable, "@"+alias, "no repository definition for @%s: no repository Secret has that name", alias)
		}
	}
	chart := registry.Chart{
		Access: j.service.access(j.Credentials), Repository: repository, Name: name,
		PassCredentials: orZero(j.src.Helm).PassCredentials,
	}
	// Helm takes "1.2" for a range, though Argo CD takes it for a version.
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(constraint, "v")); err == nil {
		return chart.Pull(j.ctx, constraint)
	}
	wanted, err := semver.NewConstraint(cmp.Or(constraint, "*"))
	if err != nil {
		return nil, fmt.Errorf("dependency %q has an invalid version/constraint format: %w", name, err)
	}
	offered, err := chart.Versions(j.ctx)
	if err != nil {
		return nil, err
	}
	version, err := versions.Highest(wanted, "", offered)
	if err != nil {
		return nil, fmt.Errorf("can't get a valid version for %s %s in %s: %w", name, constraint, remote.Redact(repository), err)
	}
	return chart.Pull(j.ctx, version)
}

// Checkout returns the files of a git repository at a branch, tag or commit.
func (j *job) Checkout(url, ref string) (*tree.Tree, error) {
	repository, err := git.Open(url, j.service.atHand, j.service.access(j.Credentials))
	if err != nil {
		return nil, err
	}
	j.dependOn(thisOccasion)
	commit := ref
	if !git.IsSHA(ref) {
		if repository.AtHand() {
			j.dependOn(movingTarget)
		}
		refs, err := repository.Refs()
		if err != nil {
			return nil, err
		}
		var found bool
		if commit, found = refs.Named(cmp.Or(ref, "HEAD")); !found {
			return nil, git.UnknownRevision(cmp.Or(ref, "HEAD"))
		}
	}
	files, _, err := repository.Checkout(commit)
	return files, err
}
