// Package repocache models the caches of Argo CD's repo server: the refs that it last listed, and the manifests that
// it has rendered.
//
// These caches are part of Argo CD's visible behaviour. A commit goes unnoticed while old refs are cached, and a
// chart's random values stay the same until it is rendered again. The caches are therefore simulated state, kept in
// the store. The manifests themselves are not stored, because a render's nonce and time are enough to reproduce them.
package repocache

import (
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/store"
)

// Host supplies the virtual time and random numbers, and runs slow work without the world lock.
type Host interface {
	Now() time.Time
	Rand(purpose, subject string) uint64
	Unlocked(work func())
}

// Cache wraps a source service. The caller of any method must hold the world lock, which the method may release for a
// while.
type Cache struct {
	service *source.Service
	host    Host
	refs    store.Records[cachedRefs]
	renders store.Records[[]entry]
	// inMemory has the latest renders of each app, newest first. It is not a shortcut: a render keeps the content of
	// its remote bases and downloads, even if they have changed since.
	inMemory map[string][]*Render
	// failedReads has what each stored failure read, by app and key, to report with the cached error. It is not stored, so
	// after a restart a cached error has no reads.
	failedReads map[string]map[string][]source.Reads

	readOnly bool
}

// cachedRefs is a repository's refs, and the time at which they were listed.
type cachedRefs struct {
	At   time.Time   `json:"at"`
	Refs source.Refs `json:"refs"`
}

// New returns the cache whose state is in s.
func New(s *store.Store, host Host, service *source.Service) *Cache {
	return &Cache{
		service: service, host: host, inMemory: map[string][]*Render{}, failedReads: map[string]map[string][]source.Reads{},
		refs:    store.RecordsIn[cachedRefs](s, "argocd/refs"),
		renders: store.RecordsIn[[]entry](s, "argocd/renders"),
	}
}

// ReadOnly returns a view of the cache that does not change the simulation's state.
func (c *Cache) ReadOnly() *Cache {
	view := *c
	view.readOnly = true
	return &view
}

// Resolve resolves a source's target revision, using refs that are no older than maxAge.
func (c *Cache) Resolve(src api.ApplicationSource, credentials source.Credentials, maxAge time.Duration) (string, error) {
	if !source.NeedsRefs(src) {
		return source.Resolve(src, source.Refs{})
	}
	key, now := source.RefsKey(src), c.host.Now()
	cached, ok := c.refs.Get("", key)
	// Applications that ask at the same virtual instant share one listing, even if maxAge is 0.
	if !ok || now.Sub(cached.At) > maxAge {
		var err error
		c.host.Unlocked(func() { cached.Refs, err = c.service.Refs(src, credentials) })
		if err != nil {
			return "", err
		}
		if cached.At = now; !c.readOnly {
			c.refs.Put("", key, cached)
		}
	}
	return source.Resolve(src, cached.Refs)
}

// Forget drops the renders of a deleted Application.
func (c *Cache) Forget(app string) {
	c.renders.Delete("", app)
	delete(c.inMemory, app)
	delete(c.failedReads, app)
}
