// Package repocache is the repo server's memory: the refs that it last saw, and
// the renders that it has made.
//
// What these caches hide is part of Argo CD's behaviour: a commit goes unnoticed
// while old refs are kept, and a chart's random values stay put until it is
// rendered anew. So they are simulated state, kept in the store. Manifests are
// not: a render's nonce and time are enough to make the same ones again.
package repocache

import (
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/store"
)

// Host supplies time and chance, and lets slow work run without the turn.
type Host interface {
	Now() time.Time
	Rand(purpose, subject string) uint64
	Unlocked(work func())
}

// Cache stands in front of a source service. Its methods need the turn, and may give it up meanwhile.
type Cache struct {
	service *source.Service
	host    Host
	refs    store.Records[listing]
	renders store.Records[[]entry]
	made    map[string][]*Render // by app, newest first

	readOnly bool
}

// listing is a repository's answer, and when it was given.
type listing struct {
	At   time.Time   `json:"at"`
	Refs source.Refs `json:"refs"`
}

// New returns the cache whose state is in s.
func New(s *store.Store, host Host, service *source.Service) *Cache {
	return &Cache{
		service: service, host: host, made: map[string][]*Render{},
		refs:    store.RecordsIn[listing](s, "argocd/refs"),
		renders: store.RecordsIn[[]entry](s, "argocd/renders"),
	}
}

// Onlooker returns a view of the cache whose use leaves no trace in the simulation.
func (c *Cache) Onlooker() *Cache {
	view := *c
	view.readOnly = true
	return &view
}

// Resolve returns what a source's target revision stands for, by refs no older than maxAge.
func (c *Cache) Resolve(src api.ApplicationSource, credentials source.Credentials, maxAge time.Duration) (string, error) {
	if !source.NeedsRefs(src) {
		return source.Resolve(src, source.Refs{})
	}
	key, now := source.RefsKey(src), c.host.Now()
	known, ok := c.refs.Get("", key)
	// Applications that ask at one instant share an answer, however fresh each wants it.
	if !ok || now.Sub(known.At) > maxAge {
		var err error
		c.host.Unlocked(func() { known.Refs, err = c.service.Refs(src, credentials) })
		if err != nil {
			return "", err
		}
		if known.At = now; !c.readOnly {
			c.refs.Put("", key, known)
		}
	}
	return source.Resolve(src, known.Refs)
}

// Forget drops the renders of an Application that has gone.
func (c *Cache) Forget(app string) {
	c.renders.Delete("", app)
	delete(c.made, app)
}
