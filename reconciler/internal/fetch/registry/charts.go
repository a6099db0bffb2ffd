// Package registry downloads charts from Helm repositories and OCI registries,
// and manifests that are kept as OCI artifacts.
package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// Both are keyed by the hash of the download that they were made from.
var (
	indexes  = lru.New[[sha256.Size]byte, index](256 << 20)
	unpacked = lru.New[unpackedKey, *tree.Tree](8 << 20)
)

type unpackedKey struct {
	archive [sha256.Size]byte
	chart   bool
}

func unpack(archive []byte, chart bool) (*tree.Tree, error) {
	files, err := unpacked.Fill(unpackedKey{sha256.Sum256(archive), chart}, func() (*tree.Tree, int, error) {
		files, err := tree.FromArchive(archive, chart)
		return files, len(archive), err
	})
	if err != nil {
		return nil, err
	}
	return files.Fresh(), nil
}

// Chart is a chart in a repository. A repository's URL with no scheme is that of an OCI registry.
type Chart struct {
	Access     remote.Access
	Repository string
	Name       string
	// PassCredentials sends the repository's login also to other hosts that its index points to.
	PassCredentials bool
}

func (c Chart) artifact() (Artifact, bool) {
	if strings.Contains(c.Repository, "://") && !IsOCI(c.Repository) {
		return Artifact{}, false
	}
	artifact := NewArtifact(c.Access, strings.TrimSuffix(c.Repository, "/")+"/"+c.Name)
	if login := c.Access.Credentials.For(c.Repository); login != (remote.Login{}) {
		artifact.endpoint.Login = login
	}
	return artifact, true
}

// Versions lists the versions that the repository has now.
func (c Chart) Versions(ctx context.Context) ([]string, error) {
	if artifact, ok := c.artifact(); ok {
		tags, err := artifact.Tags(ctx)
		if err != nil {
			return nil, fmt.Errorf("unable to get tags: %w", err)
		}
		return tags, nil
	}
	releases, err := c.releases(ctx)
	var versions []string
	for _, r := range releases {
		versions = append(versions, r.Version)
	}
	return versions, err
}

// Pull returns the files of one version, with Chart.yaml at their root.
func (c Chart) Pull(ctx context.Context, version string) (*tree.Tree, error) {
	if artifact, ok := c.artifact(); ok {
		return artifact.Pull(ctx, version)
	}
	archive, err := c.indexEndpoint().Once("chart "+c.Name+" "+version, func() ([]byte, error) {
		archive, err := c.download(ctx, version)
		if err == nil {
			// A login page served as a chart must not be kept for ever.
			_, err = unpack(archive, true)
		}
		return archive, err
	})
	if missing := remote.AsMissing(err); missing != nil {
		return nil, remote.Missingf(missing.Reason, remote.Redact(c.Repository), "chart %s %s: %w", c.Name, version, err)
	} else if err != nil {
		return nil, err
	}
	return unpack(archive, true)
}

func (c Chart) download(ctx context.Context, version string) ([]byte, error) {
	releases, err := c.releases(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(releases, func(r release) bool { return r.Version == version })
	if i < 0 {
		i = slices.IndexFunc(releases, func(r release) bool { return sameVersion(r.Version, version) })
	}
	if i < 0 || len(releases[i].URLs) == 0 {
		return nil, fmt.Errorf("chart %q version %q not found in %s repository", c.Name, version, remote.Redact(c.Repository))
	}
	base, err := url.Parse(strings.TrimSuffix(c.Repository, "/") + "/")
	if err != nil {
		return nil, err
	}
	location, err := base.Parse(releases[i].URLs[0])
	if err != nil {
		return nil, err
	}
	if name, tag, tagged := strings.Cut(location.Path, ":"); location.Scheme == "oci" && tagged {
		return NewArtifact(c.Access, location.Host+name).archive(ctx, tag)
	}
	file := c.Access.Endpoint(location.String())
	if location.Host == base.Host && location.Scheme == base.Scheme || c.PassCredentials {
		file.Login = c.indexEndpoint().Login
	}
	return file.Download(ctx)
}

// sameVersion takes "v1.2.3" for "1.2.3", as Helm does.
func sameVersion(a, b string) bool {
	x, errX := semver.NewVersion(a)
	y, errY := semver.NewVersion(b)
	return errX == nil && errY == nil && x.Equal(y)
}

// index is as much of a repository's index.yaml as is needed.
type index struct {
	Entries map[string][]release `json:"entries"`
}

type release struct {
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
}

func (c Chart) indexEndpoint() remote.Endpoint {
	endpoint := c.Access.Endpoint(strings.TrimSuffix(c.Repository, "/") + "/index.yaml")
	endpoint.Login = c.Access.Credentials.For(c.Repository)
	return endpoint
}

func (c Chart) releases(ctx context.Context) ([]release, error) {
	endpoint := c.indexEndpoint()
	text, err := endpoint.Get(ctx)
	if err != nil {
		return nil, fmt.Errorf("failed to get index: %w", err)
	}
	parsed, err := indexes.Fill(sha256.Sum256(text), func() (parsed index, weight int, err error) {
		err = yamltext.Unmarshal(text, &parsed)
		return parsed, len(text), err
	})
	if err != nil {
		return nil, endpoint.Unreachable(fmt.Errorf("%s is not the index of a chart repository: %w", endpoint.Name, err))
	}
	releases, ok := parsed.Entries[c.Name]
	if !ok {
		return nil, fmt.Errorf("chart '%s' not found in index", c.Name)
	}
	return releases, nil
}
