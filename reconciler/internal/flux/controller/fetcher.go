package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
)

// downloadTimeout bounds each download, in real time. It is the default of a source's spec.timeout.
const downloadTimeout = 60 * time.Second

// Access returns the network policy, combined with credentials.
func (e *Env) Access(credentials remote.Credentials) remote.Access {
	credentials.Origins = remote.Origins{Login: "Secret", SSHKey: "identity", KnownHosts: "the Secret's known_hosts", CACertificates: "the Secret's ca.crt"}
	network := remote.Network{
		CacheDir: e.CacheDir, Offline: e.Offline, Mirrors: e.Mirrors, AllowHost: e.AllowHost, Timeout: downloadTimeout, Memory: &e.downloads,
	}
	if e.Cache != nil {
		network.Shared = e.Cache.Downloads()
		network.Memory = &network.Shared.Memory
	}
	return remote.Access{Network: network, Credentials: credentials}
}

// Download fetches an item of a URL, such as "refs", with a timeout. The worlds that share a [SourceCache] do that only
// once, so the result must not be modified. It does not need the world lock.
func Download[T any](access remote.Access, url, item string, download func(context.Context) (T, error)) (T, error) {
	key := access.Endpoint(url).MemoryKey("flux " + item)
	return remote.Remember(access.Network, key, func(T) bool { return true }, func() (T, error) {
		ctx, cancel := context.WithTimeoutCause(context.Background(), downloadTimeout, fmt.Errorf("timeout after %s", downloadTimeout))
		defer cancel()
		return download(ctx)
	})
}

// ListRefs lists the refs of the git repository that was opened at a URL. It does not need the world lock.
func ListRefs(repository git.Repository, access remote.Access, url string) (git.Refs, error) {
	if repository.IsLocal() {
		return repository.Refs()
	}
	return Download(access, url, "refs", func(context.Context) (git.Refs, error) { return repository.Refs() })
}

// Fetcher downloads the remote bases and files of a build, without credentials. It does not need the world lock.
func (e *Env) Fetcher() render.Fetcher {
	return anonymousFetcher{e.Repositories, e.Access(remote.Credentials{})}
}

// Guarded returns the renderers for a directory. They do not need the world lock.
func (e *Env) Guarded(files *filetree.Tree, dir string) guard.Source {
	return guard.Source{Files: files, Dir: dir, Fetcher: e.Fetcher(), Limits: guard.DefaultLimits, CacheDir: e.Access(remote.Credentials{}).RenderCacheDir()}
}

type anonymousFetcher struct {
	repositories git.LocalRepositories
	access       remote.Access
}

func (f anonymousFetcher) Get(url string) ([]byte, error) {
	return Download(f.access, url, "file", f.access.Endpoint(url).Get)
}

// Chart fails, because only the source controller downloads charts.
func (anonymousFetcher) Chart(_, name, _ string) (filetree.FS, error) {
	return nil, errors.New("found in Chart.yaml, but missing in charts/ directory: " + name)
}

func (f anonymousFetcher) Checkout(url, ref string) (filetree.FS, error) {
	repository, err := git.Open(url, f.repositories, f.access)
	if err != nil {
		return nil, err
	}
	commit := ref
	if !git.IsSHA(ref) {
		refs, err := ListRefs(repository, f.access, url)
		if err != nil {
			return nil, err
		}
		var found bool
		if commit, found = refs.Lookup(cmp.Or(ref, "HEAD")); !found {
			return nil, &fetch.Error{Failure: fetch.UnknownRevision, Subject: cmp.Or(ref, "HEAD")}
		}
	}
	files, _, err := repository.Checkout(commit)
	if err != nil {
		return nil, err
	}
	return files, nil
}
