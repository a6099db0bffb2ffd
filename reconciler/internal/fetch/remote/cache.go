package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// CachePath names a place in the download cache, and makes the folder that it is in.
// What was fetched with credentials is kept apart, so that it is not had without them.
func (e Endpoint) CachePath(shelf, item string) (string, error) {
	dir := e.CacheDir
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", e.cacheFault(err)
		}
		dir = filepath.Join(user, "gitopsim")
	}
	dir = filepath.Join(dir, shelf)
	if !e.Offline {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", e.cacheFault(err)
		}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", e.URL, item, e.Login.anonymous()))
	return filepath.Join(dir, fmt.Sprintf("%x", key[:16])), nil
}

// Latest fetches something that may change, and keeps it for when there is no network.
func (e Endpoint) Latest(item string, fetch func() ([]byte, error)) ([]byte, error) {
	return e.cached(item, e.Offline, fetch)
}

// Once fetches something that never changes, unless it has been fetched before.
func (e Endpoint) Once(item string, fetch func() ([]byte, error)) ([]byte, error) {
	return e.cached(item, true, fetch)
}

func (e Endpoint) cached(item string, reuse bool, fetch func() ([]byte, error)) ([]byte, error) {
	name, err := e.CachePath("downloads", item)
	if err != nil {
		return nil, err
	}
	if reuse {
		if content, err := os.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
			return content, e.cacheFault(err)
		}
	}
	if e.Offline {
		return nil, e.Permit("")
	}
	content, err := fetch()
	if err != nil {
		return nil, err
	}
	return content, e.cacheFault(atomicwriter.WriteFile(name, content, 0o600))
}

// cacheFault keeps trouble with this machine's disk from being blamed on the source.
func (e Endpoint) cacheFault(err error) error {
	if err == nil {
		return nil
	}
	return Missingf(Unreachable, e.Name, "the download cache cannot be used for %s: %w", e.Name, err)
}
