// Package registry downloads charts from Helm repositories and OCI registries, and OCI artifacts that hold manifests.
package registry

import (
	"context"
	"crypto/sha256"
	"net/url"
	"strings"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// archiveCache holds unpacked downloads, keyed by the hash of the download.
var archiveCache = lru.New[archiveKey, *filetree.Tree](8 << 20)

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
	return c.versions(ctx, remote.Endpoint.Get)
}

// IndexedVersions is like [Chart.Versions], but does not download an index again that the network's memory has.
func (c Chart) IndexedVersions(ctx context.Context) ([]string, error) {
	return c.versions(ctx, remote.Endpoint.GetOnce)
}

func (c Chart) versions(ctx context.Context, get getFile) ([]string, error) {
	if artifact, ok := c.artifact(); ok {
		tags, err := artifact.Tags(ctx)
		if err != nil {
			return nil, &fetch.Error{Failure: fetch.ListTagsFailed, Subject: artifact.endpoint.Name, Err: err}
		}
		return tags, nil
	}
	entries, err := c.indexEntries(ctx, get)
	return versionsOf(entries), err
}

// Pull returns the files of one version, with Chart.yaml at their root. It selects the version as "helm pull" does: in
// a Helm repository "1.2" means the highest 1.2.x, and in an OCI registry it is a tag.
func (c Chart) Pull(ctx context.Context, version string) (*filetree.Tree, error) {
	archive, err := c.Archive(ctx, version)
	if err != nil {
		return nil, err
	}
	return unpack(archive, true)
}

// Archive is like [Chart.Pull], but does not unpack the chart.
func (c Chart) Archive(ctx context.Context, version string) ([]byte, error) {
	if artifact, ok := c.artifact(); ok {
		return artifact.chartArchive(ctx, version)
	}
	archive, err := c.indexEndpoint().FetchOnce("chart "+c.Name+" "+version, func(endpoint remote.Endpoint) ([]byte, error) {
		recorded := c
		recorded.Access = endpoint.Access
		archive, err := recorded.download(ctx, version)
		if err == nil {
			// Validate the archive before it is cached: the server may have sent a login page.
			_, err = unpack(archive, true)
		}
		return archive, err
	})
	if missing := fetch.AsMissing(err); missing != nil {
		return nil, fetch.Missingf(missing.Reason, fetch.Redact(c.Repository), "chart %s %s: %w", c.Name, version, err)
	}
	return archive, err
}

// download looks a version up in the index. It fetches the archive unless the cache has one with the index's digest.
func (c Chart) download(ctx context.Context, version string) ([]byte, error) {
	remembered := c.indexEndpoint().HasFile()
	entry, err := c.findVersion(ctx, version, remote.Endpoint.GetOnce)
	if err != nil && remembered {
		// The version may have been published since the index was downloaded.
		entry, err = c.findVersion(ctx, version, remote.Endpoint.Get)
	}
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(c.indexURL())
	if err != nil {
		return nil, err
	}
	location, err := archiveURL(base, entry.URLs[0])
	if err != nil {
		return nil, err
	}
	if name, tag, tagged := strings.Cut(location.Path, ":"); location.Scheme == "oci" && tagged {
		return NewArtifact(c.Access, location.Host+name).chartArchive(ctx, tag)
	}
	file, login := c.Access.Endpoint(location.String()), c.indexEndpoint().Login
	if location.Host == base.Host && location.Scheme == base.Scheme || c.PassCredentials {
		file.Login = login
	}
	// Helm skips verification for every host that the repository leads to.
	file.Login.Insecure = file.Login.Insecure || login.Insecure
	if entry.Digest == "" {
		return file.Download(ctx)
	}
	return file.FetchImmutable(remote.Immutable{
		Kind: "archive", Digest: "sha256:" + strings.TrimPrefix(entry.Digest, "sha256:"),
		Download: func(file remote.Endpoint) ([]byte, error) { return file.Download(ctx) },
		Head:     func(file remote.Endpoint) error { return file.Head(ctx) },
	})
}

// archiveURL resolves a URL in an index. As in Helm, a relative URL gets the query of the repository's URL.
func archiveURL(index *url.URL, reference string) (*url.URL, error) {
	location, err := url.Parse(reference)
	if err != nil || location.IsAbs() {
		return location, err
	}
	location = index.ResolveReference(location)
	location.RawQuery = index.RawQuery
	return location, nil
}
