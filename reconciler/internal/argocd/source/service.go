// Package source does the work of Argo CD's repo server: it resolves revisions, and renders an Application's sources
// into objects. It adapts the fetch and render packages to Argo CD's types, Secrets and error messages.
//
// Its calls block, are safe for concurrent use, and use neither the store nor the virtual clock. They run no other
// programs, and read nothing but the sources.
package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// Options configure a service. The fields without a comment are described in the reconciler's Config.
type Options struct {
	Repositories git.LocalRepositories
	CacheDir     string
	Offline      bool
	Mirrors      map[string]string
	AllowHost    func(host string) bool
	// Outage, if set, is called before refs are listed. An error from it simulates an outage of the repositories.
	Outage func() error
	// Timeout bounds each download. Zero means 90 seconds, as in Argo CD.
	Timeout time.Duration
	// RenderLimits bound each source's render. Zero means [guard.DefaultLimits].
	RenderLimits worker.Limits
	// Shared, if set, is used in place of a cache of the service's own.
	Shared *SharedCache
}

// Service fetches and renders the sources of Applications.
type Service struct {
	memory      *downloadMemory
	localRepos  git.LocalRepositories
	network     remote.Network
	outage      func() error
	limits      worker.Limits
	renderCache *renderCache
	shared      *SharedCache // may be nil
}

// New returns a service. It touches neither the disk nor the network.
func New(options Options) *Service {
	memory := newDownloadMemory(options.Shared)
	cache := newRenderCache(maxCachedObjects, 1)
	var downloads *remote.Shared
	if options.Shared != nil {
		cache, downloads = options.Shared.renders, &options.Shared.Downloads
	}
	return &Service{
		memory:      memory,
		localRepos:  options.Repositories,
		outage:      options.Outage,
		limits:      cmp.Or(options.RenderLimits, guard.DefaultLimits),
		renderCache: cache,
		shared:      options.Shared,
		network: remote.Network{
			CacheDir: options.CacheDir, Offline: options.Offline, Mirrors: options.Mirrors, AllowHost: options.AllowHost,
			Timeout: cmp.Or(options.Timeout, 90*time.Second), Memory: memory.Memory, Shared: downloads,
		},
	}
}

func (s *Service) access(credentials Credentials) remote.Access {
	return remote.Access{Network: s.network, Credentials: credentials.plain()}
}

func (s *Service) withTimeout() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), s.network.Timeout, fmt.Errorf("timeout after %s", s.network.Timeout))
}
