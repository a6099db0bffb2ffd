package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// CachePath returns the path of an item in the download cache, and creates its parent directory unless offline.
// Authenticated downloads get different paths from anonymous ones, so that they cannot be read without credentials.
func (e Endpoint) CachePath(subdir, item string) (string, error) {
	dir := e.CacheDir
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", e.cacheError(err)
		}
		dir = filepath.Join(user, "gitopsim")
	}
	dir = filepath.Join(dir, subdir)
	if !e.Offline {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", e.cacheError(err)
		}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", e.URL, item, e.Login.Anonymous()))
	return filepath.Join(dir, fmt.Sprintf("%x", key[:16])), nil
}

// FetchMutable downloads an item that may change, and caches it. Offline, it returns the cached copy.
func (e Endpoint) FetchMutable(item string, download func() ([]byte, error)) ([]byte, error) {
	return e.cached(item, e.Offline, download)
}

// FetchImmutable returns an item that never changes. It downloads the item only if it is not cached.
func (e Endpoint) FetchImmutable(item string, download func() ([]byte, error)) ([]byte, error) {
	return e.cached(item, true, download)
}

func (e Endpoint) cached(item string, reuse bool, download func() ([]byte, error)) ([]byte, error) {
	name, err := e.CachePath("downloads", item)
	if err != nil {
		return nil, err
	}
	if reuse {
		if content, err := os.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
			return content, e.cacheError(err)
		}
	}
	if e.Offline {
		return nil, e.CheckHost("")
	}
	content, err := download()
	if err != nil {
		return nil, err
	}
	return content, e.cacheError(atomicwriter.WriteFile(name, content, 0o600))
}

// cacheError reports a problem with the local disk as a missing input, so that the user's manifests are not blamed.
func (e Endpoint) cacheError(err error) error {
	if err == nil {
		return nil
	}
	return fetch.Missingf(fetch.Unreachable, e.Name, "the download cache cannot be used for %s: %w", e.Name, err)
}
