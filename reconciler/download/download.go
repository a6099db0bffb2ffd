// Package download fetches single files for any part of gitopsim. It uses the same download cache, mirrors and list
// of allowed hosts as the engines' sources.
package download

import (
	"context"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

const timeout = 90 * time.Second

// Network says where files may be fetched from.
type Network struct {
	// CacheDir keeps downloads between runs. Empty means the user's cache folder.
	CacheDir string
	// Offline forbids fetching, so that only what is in CacheDir is used.
	Offline bool
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// AllowHost, if set, reports whether a host may be contacted.
	AllowHost func(host string) bool
}

// IfPresent downloads a file over HTTP. The result is empty if the server says that there is no such file. That
// answer is cached like any other, so that an offline run gets it too.
func (n Network) IfPresent(ctx context.Context, url string) ([]byte, error) {
	access := remote.Access{Network: remote.Network{CacheDir: n.CacheDir, Offline: n.Offline, Mirrors: n.Mirrors, AllowHost: n.AllowHost, Timeout: timeout}}
	access.Credentials.Origins.Login = "setting"
	endpoint := access.Endpoint(url)
	if !fetch.IsHTTP(endpoint.URL) {
		return nil, fmt.Errorf("%s is not an http or https URL", endpoint.Name)
	}
	return endpoint.FetchMutable("optional file", func(e remote.Endpoint) ([]byte, error) {
		content, err := e.Download(ctx)
		if err != nil && fetch.AsMissing(err) == nil { // every failure but a 404 is a missing input
			return nil, nil
		}
		return content, err
	})
}

// Redact removes user names, passwords and tokens from the HTTP URLs in a text.
func Redact(text string) string { return fetch.Redact(text) }
