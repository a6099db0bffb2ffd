// Package registry downloads charts from Helm repositories and OCI registries, and OCI artifacts that hold manifests.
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
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// These caches hold parsed downloads, keyed by the hash of the download.
var (
	indexCache   = lru.New[[sha256.Size]byte, index](256 << 20)
	archiveCache = lru.New[archiveKey, *filetree.Tree](8 << 20)
)

type archiveKey struct {
	archive [sha256.Size]byte
	isChart bool
}

func unpack(archive []byte, isChart bool) (*filetree.Tree, error) {
	files, err := archiveCache.Fill(archiveKey{sha256.Sum256(archive), isChart}, func() (*filetree.Tree, int, error) {
		files, err := filetree.FromArchive(archive, isChart)
		return files, len(archive), err
	})
	if err != nil {
		return nil, err
	}
	return files.WithEmptyLog(), nil
}

// Chart is a chart in a repository. A repository URL without a scheme means an OCI registry.
type Chart struct {
	Access     remote.Access
	Repository string
	Name       string
	// PassCredentials also sends the repository's login to other hosts that its index points to.
	PassCredentials bool
}

// artifact returns the chart as an OCI artifact, or false if its repository is not an OCI registry.
func (c Chart) artifact() (Artifact, bool) {
	if strings.Contains(c.Repository, "://") && !IsOCI(c.Repository) {
		return Artifact{}, false
	}
	artifact := NewArtifact(c.Access, strings.TrimSuffix(c.Repository, "/")+"/"+c.Name)
	if login := c.Access.Credentials.Login(c.Repository); login != (remote.Login{}) {
		artifact.endpoint.Login = login
	}
	return artifact, true
}

// Versions lists the chart's versions.
func (c Chart) Versions(ctx context.Context) ([]string, error) {
	if artifact, ok := c.artifact(); ok {
		tags, err := artifact.Tags(ctx)
		if err != nil {
			return nil, &fetch.Error{Failure: fetch.ListTagsFailed, Subject: artifact.endpoint.Name, Err: err}
		}
		return tags, nil
	}
	entries, err := c.indexEntries(ctx)
	var versions []string
	for _, r := range entries {
		versions = append(versions, r.Version)
	}
	return versions, err
}

// Pull returns the files of one version, with Chart.yaml at their root.
func (c Chart) Pull(ctx context.Context, version string) (*filetree.Tree, error) {
	if artifact, ok := c.artifact(); ok {
		return artifact.Pull(ctx, version)
	}
	archive, err := c.indexEndpoint().FetchImmutable("chart "+c.Name+" "+version, func() ([]byte, error) {
		archive, err := c.download(ctx, version)
		if err == nil {
			// Validate the archive before it is cached for good: the server may have sent a login page.
			_, err = unpack(archive, true)
		}
		return archive, err
	})
	if missing := fetch.AsMissing(err); missing != nil {
		return nil, fetch.Missingf(missing.Reason, fetch.Redact(c.Repository), "chart %s %s: %w", c.Name, version, err)
	} else if err != nil {
		return nil, err
	}
	return unpack(archive, true)
}

func (c Chart) download(ctx context.Context, version string) ([]byte, error) {
	entries, err := c.indexEntries(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(r indexEntry) bool { return r.Version == version })
	if i < 0 {
		i = slices.IndexFunc(entries, func(r indexEntry) bool { return sameVersion(r.Version, version) })
	}
	if i < 0 || len(entries[i].URLs) == 0 {
		return nil, fmt.Errorf("chart %q version %q not found in %s repository", c.Name, version, fetch.Redact(c.Repository))
	}
	base, err := url.Parse(strings.TrimSuffix(c.Repository, "/") + "/")
	if err != nil {
		return nil, err
	}
	location, err := base.Parse(entries[i].URLs[0])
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

// sameVersion treats "v1.2.3" and "1.2.3" as equal, as Helm does.
func sameVersion(a, b string) bool {
	x, errX := semver.NewVersion(a)
	y, errY := semver.NewVersion(b)
	return errX == nil && errY == nil && x.Equal(y)
}

// index is the part of a repository's index.yaml that is needed here.
type index struct {
	Entries map[string][]indexEntry `json:"entries"`
}

type indexEntry struct {
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
}

func (c Chart) indexEndpoint() remote.Endpoint {
	endpoint := c.Access.Endpoint(strings.TrimSuffix(c.Repository, "/") + "/index.yaml")
	endpoint.Login = c.Access.Credentials.Login(c.Repository)
	return endpoint
}

func (c Chart) indexEntries(ctx context.Context) ([]indexEntry, error) {
	endpoint := c.indexEndpoint()
	text, err := endpoint.Get(ctx)
	if err != nil {
		return nil, &fetch.Error{Failure: fetch.GetIndexFailed, Subject: endpoint.Name, Err: err}
	}
	parsed, err := indexCache.Fill(sha256.Sum256(text), func() (parsed index, weight int, err error) {
		err = yamltext.Unmarshal(text, &parsed)
		return parsed, len(text), err
	})
	if err != nil {
		return nil, endpoint.UnreachableError(fmt.Errorf("%s is not the index of a chart repository: %w", endpoint.Name, err))
	}
	entries, ok := parsed.Entries[c.Name]
	if !ok {
		return nil, &fetch.Error{Failure: fetch.ChartNotInIndex, Subject: c.Name}
	}
	return entries, nil
}
