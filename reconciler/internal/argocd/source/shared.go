package source

import (
	"fmt"
	"sync"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

const (
	// maxBackgroundRenders limits how many Applications are fetched and rendered in the background at once.
	maxBackgroundRenders = 8
	// sharedVersions is how many renders of one source a shared cache keeps. They may differ in their revision,
	// their cluster or their random values.
	sharedVersions = 12
)

// SharedCache is what several services share. Package reconciler's SourceCache describes it.
type SharedCache struct {
	renders   *renderCache
	Downloads remote.Shared

	background      sync.WaitGroup
	backgroundSlots chan struct{}
}

// NewSharedCache returns an empty cache.
func NewSharedCache() *SharedCache {
	return &SharedCache{renders: newRenderCache(2*maxCachedObjects, sharedVersions), backgroundSlots: make(chan struct{}, maxBackgroundRenders)}
}

// Wait returns when no background work is running.
func (c *SharedCache) Wait() { c.background.Wait() }

// CanPrefetch reports whether the service has the shared cache that [Service.Prefetch] needs.
func (s *Service) CanPrefetch() bool { return s.shared != nil }

// Prefetch starts rendering a request's sources at their latest revisions, only to fill the shared cache.
func (s *Service) Prefetch(request Request) {
	s.shared.background.Go(func() {
		s.shared.backgroundSlots <- struct{}{}
		defer func() { <-s.shared.backgroundSlots }()
		var err error
		if request.Revisions, err = s.LatestRevisions(request); err == nil {
			_, _ = s.Render(request) // whoever needs the render gets its error too
		}
	})
}

// downloadKey identifies a download, with everything that can affect its outcome.
type downloadKey struct{ url, item, access string }

// download identifies an item, such as "refs", at a URL.
func (s *Service) download(url, item string, credentials Credentials) downloadKey {
	login, knownHosts := credentials.LoginFor(url), ""
	if login.SSHKey != "" {
		knownHosts = credentials.knownHosts
	}
	return downloadKey{url: url, item: item, access: fmt.Sprintf("%#v %q %q %q", login, knownHosts, credentials.caCertificates, s.network.Mirrors)}
}

// remember calls download, unless the service's shared cache has the outcome of an earlier call. The value is shared
// and must not be modified.
func remember[T any](s *Service, key downloadKey, download func() (T, error)) (T, error) {
	return rememberIf(s, key, func(T) bool { return true }, download)
}

// rememberIf is like remember, but keeps only the outcomes whose value satisfies keep.
func rememberIf[T any](s *Service, key downloadKey, keep func(T) bool, download func() (T, error)) (T, error) {
	return remote.Remember(s.network, key, keep, download)
}
