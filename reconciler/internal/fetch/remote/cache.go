package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/moby/sys/atomicwriter"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// The download cache stores each item with the hosts that its download contacted. Using the cached copy asks AllowHost
// about those hosts, so the policy sees the same hosts and gives the same answers whether or not an item is cached.

// Download fetches an item. It must reach the network only through the endpoint that it is given, or through endpoints
// made from that one's Access, so that the hosts are recorded.
type Download func(Endpoint) ([]byte, error)

// CachePath returns the path of an item in the download cache, and creates its parent directory unless offline.
// Authenticated downloads get different paths from anonymous ones, so that they cannot be read without credentials.
func (e Endpoint) CachePath(subdir, item string) (string, error) {
	dir, err := e.cacheSubdir(subdir)
	if err != nil {
		return "", e.cacheError(err)
	}
	if !e.Offline {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", e.cacheError(err)
		}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", e.URL, item, e.Login.Anonymous()))
	return filepath.Join(dir, fmt.Sprintf("%x", key[:16])), nil
}

func (n Network) cacheSubdir(name string) (string, error) {
	if n.CacheDir != "" {
		return filepath.Join(n.CacheDir, name), nil
	}
	user, err := os.UserCacheDir()
	return filepath.Join(user, "gitopsim", name), err
}

// RenderCacheDir returns the folder in which renders are kept between runs, or "" if they are not kept. Only a short
// run, which has a [Shared], keeps them.
func (n Network) RenderCacheDir() string {
	if dir, err := n.cacheSubdir("renders"); err == nil && n.Shared != nil {
		return dir
	}
	return ""
}

// FetchMutable downloads an item that may change, and caches it. Offline, it returns the cached copy.
func (e Endpoint) FetchMutable(item string, download Download) ([]byte, error) {
	return e.fetch(item, download, func(cachedItem) bool { return false })
}

// FetchOnce is [Endpoint.FetchMutable] for an item that rarely changes, such as a chart version. It downloads the item
// only if the network's [Memory] does not have it.
func (e Endpoint) FetchOnce(item string, download Download) ([]byte, error) {
	if !e.Memory.has(e.MemoryKey(item)) {
		return e.FetchMutable(item, download)
	}
	return e.fetch(item, download, func(cachedItem) bool { return true })
}

// Immutable is an item whose content is determined by its digest.
type Immutable struct {
	// Kind says what the item is, such as "blob".
	Kind string
	// Digest is like "sha256:0a1b...".
	Digest   string
	Download Download
	// Head makes the download's requests without transferring the content.
	Head func(Endpoint) error
}

// FetchImmutable downloads an item unless the cache has content with its digest.
//
// If hosts are restricted, a cached copy is used only if the server still offers the item from the same hosts. A server
// that now redirects elsewhere, or refuses the login, therefore gives the result that it would with an empty cache.
func (e Endpoint) FetchImmutable(item Immutable) ([]byte, error) {
	name := item.Kind + " " + item.Digest
	return e.fetch(name, item.Download, func(cached cachedItem) bool {
		if hex, ok := strings.CutPrefix(item.Digest, "sha256:"); ok && hex != fmt.Sprintf("%x", sha256.Sum256(cached.content)) {
			return false
		}
		if e.AllowHost == nil || e.Memory.has(e.MemoryKey(name)) {
			return true
		}
		hosts, err := e.recordHosts(item.Head)
		return err == nil && slices.Equal(hosts, cached.hosts)
	})
}

// fetch returns an item from the cache if gitopsim is offline or isCurrent accepts the cached copy. Otherwise it
// downloads the item and caches it.
func (e Endpoint) fetch(item string, download Download, isCurrent func(cachedItem) bool) ([]byte, error) {
	path, err := e.CachePath("downloads", item)
	if err != nil {
		return nil, err
	}
	cached, err := readItem(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, e.cacheError(err)
	case err == nil && (e.Offline || isCurrent(cached)):
		if len(cached.hosts) == 0 {
			cached.hosts = []string{e.Host()}
		}
		if err := e.checkAllowed(cached.hosts...); err != nil {
			return nil, err
		}
	case e.Offline:
		return nil, e.CheckHost(e.Host())
	default:
		var fresh cachedItem
		fresh.hosts, err = e.recordHosts(func(e Endpoint) (err error) {
			fresh.content, err = download(e)
			return err
		})
		if err != nil {
			return nil, err
		}
		if err := fresh.write(path, cached); err != nil {
			return nil, e.cacheError(err)
		}
		cached = fresh
	}
	if !e.Offline {
		e.Memory.Put(e.MemoryKey(item), nil)
	}
	return cached.content, nil
}

// CheckServer is for content that is cached elsewhere, as git objects are. It asks about the hosts that a download
// from the endpoint contacts, which are those that connect does. Online, it calls connect unless the network's [Memory]
// shows that it has done so. Offline, it uses the hosts of the last call or of [Endpoint.UseServer].
func (e Endpoint) CheckServer(connect func(Endpoint) error) error {
	if e.AllowHost == nil {
		return nil
	}
	_, err := e.FetchOnce(serverItem, func(e Endpoint) ([]byte, error) { return nil, connect(e) })
	if missing := fetch.AsMissing(err); missing != nil && missing.Reason == fetch.Offline {
		return e.checkAllowed(e.Host())
	}
	return err
}

// UseServer calls a function that downloads from the endpoint, and records its hosts for [Endpoint.CheckServer].
func (e Endpoint) UseServer(download func(Endpoint) error) error {
	_, err := e.FetchMutable(serverItem, func(e Endpoint) ([]byte, error) { return nil, download(e) })
	return err
}

// serverItem is an empty item, of which only the hosts matter.
const serverItem = "server"

// recordHosts calls use, and returns the hosts that it asked about, in order and without duplicates.
func (e Endpoint) recordHosts(use func(Endpoint) error) ([]string, error) {
	var mu sync.Mutex // a request that has timed out may still be running
	var hosts []string
	outer := e.onHost
	e.onHost = func(host string) {
		if outer != nil {
			outer(host)
		}
		mu.Lock()
		defer mu.Unlock()
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	err := use(e)
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(hosts), err
}

// cachedItem is an item in the download cache. Its hosts are in a second file, one on each line.
type cachedItem struct {
	content []byte
	hosts   []string
}

const hostsSuffix = ".hosts"

// readItem reads an item. The file of hosts may be absent, because older releases did not write it.
func readItem(path string) (cachedItem, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return cachedItem{}, err
	}
	hosts, err := os.ReadFile(path + hostsSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return cachedItem{content, strings.Fields(string(hosts))}, err
}

// write stores the parts of an item that differ from the copy that is already cached.
func (c cachedItem) write(path string, old cachedItem) error {
	if !slices.Equal(c.hosts, old.hosts) {
		if err := atomicwriter.WriteFile(path+hostsSuffix, []byte(strings.Join(c.hosts, "\n")), 0o600); err != nil {
			return err
		}
	}
	if old.content != nil && slices.Equal(c.content, old.content) {
		return nil
	}
	return atomicwriter.WriteFile(path, c.content, 0o600)
}

// cacheError reports a problem with the local disk as a missing input, so that the user's manifests are not blamed.
func (e Endpoint) cacheError(err error) error {
	if err == nil {
		return nil
	}
	return fetch.Missingf(fetch.Unreachable, e.Name, "the download cache cannot be used for %s: %w", e.Name, err)
}
