package registry

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
)

// indexCache holds parsed indexes, keyed by the hash of the download.
var indexCache = lru.New[[sha256.Size]byte, index](256 << 20)

// index is the part of a repository's index.yaml that is needed here.
type index struct {
	APIVersion string                  `json:"apiVersion"`
	Entries    map[string][]indexEntry `json:"entries"`
}

type indexEntry struct {
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	// Digest is the SHA-256 hash of the archive. It is optional, and Helm does not reject an archive that differs.
	Digest string `json:"digest"`
}

// getFile is [remote.Endpoint.Get] or [remote.Endpoint.GetOnce].
type getFile func(remote.Endpoint, context.Context) ([]byte, error)

// indexURL adds index.yaml to the path of the repository's URL, and keeps its query.
func (c Chart) indexURL() string {
	address, query, hasQuery := strings.Cut(c.Repository, "?")
	address = strings.TrimSuffix(address, "/") + "/index.yaml"
	if hasQuery {
		address += "?" + query
	}
	return address
}

func (c Chart) indexEndpoint() remote.Endpoint {
	endpoint := c.Access.Endpoint(c.indexURL())
	endpoint.Login = c.Access.Credentials.Login(c.Repository)
	return endpoint
}

// IndexFile identifies the content of an index.yaml.
type IndexFile struct {
	SHA256 [sha256.Size]byte
	Size   int64
	// APIVersion is empty if the file is YAML, but no index.
	APIVersion string
}

// DownloadIndex downloads and parses the index of the chart's repository. It does not use the chart's name.
func (c Chart) DownloadIndex(ctx context.Context) (IndexFile, error) {
	_, file, err := c.index(ctx, remote.Endpoint.Get)
	return file, err
}

func (c Chart) index(ctx context.Context, get getFile) (index, IndexFile, error) {
	endpoint := c.indexEndpoint()
	text, err := get(endpoint, ctx)
	if err != nil {
		return index{}, IndexFile{}, &fetch.Error{Failure: fetch.GetIndexFailed, Subject: endpoint.Name, Err: err}
	}
	file := IndexFile{SHA256: sha256.Sum256(text), Size: int64(len(text))}
	parsed, err := indexCache.Fill(file.SHA256, func() (parsed index, weight int, err error) {
		err = yamltext.Unmarshal(text, &parsed)
		return parsed, len(text), err
	})
	if err != nil {
		err = endpoint.UnreachableError(fmt.Errorf("%s is not the index of a chart repository: %w", endpoint.Name, err))
	}
	file.APIVersion = parsed.APIVersion
	return parsed, file, err
}

func (c Chart) indexEntries(ctx context.Context, get getFile) ([]indexEntry, error) {
	parsed, _, err := c.index(ctx, get)
	if err != nil {
		return nil, err
	}
	entries, ok := parsed.Entries[c.Name]
	if !ok {
		return nil, &fetch.Error{Failure: fetch.ChartNotInIndex, Subject: c.Name}
	}
	return entries, nil
}

// findVersion returns the entry whose version is spelled the same. If there is none, it reads the version as a
// constraint, so that "1.2" finds the highest 1.2.x and "v1.2.3" finds 1.2.3. The entry has at least one URL.
func (c Chart) findVersion(ctx context.Context, version string, get getFile) (indexEntry, error) {
	entries, err := c.indexEntries(ctx, get)
	if err != nil {
		return indexEntry{}, err
	}
	available := versionsOf(entries)
	i := slices.Index(available, version)
	if constraint, err := semver.NewConstraint(version); i < 0 && err == nil {
		if highest, err := versions.Highest(constraint, "", available); err == nil {
			i = slices.Index(available, highest)
		}
	}
	if i < 0 || len(entries[i].URLs) == 0 {
		return indexEntry{}, fmt.Errorf("chart %q version %q not found in %s repository", c.Name, version, fetch.Redact(c.Repository))
	}
	return entries[i], nil
}

func versionsOf(entries []indexEntry) []string {
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Version)
	}
	return all
}
