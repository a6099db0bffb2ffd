package reconciler

import (
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// SourceCache lets the worlds of one short run, such as a check, share their downloads and renders. It assumes that
// remote repositories do not change during its lifetime, so it lists their refs and indexes once, and does not repeat
// a download that has failed. It is safe for concurrent use.
//
// A Reconciler that has a SourceCache starts rendering each new or edited Application in the background.
type SourceCache struct{ shared *source.SharedCache }

// NewSourceCache returns an empty cache.
func NewSourceCache() *SourceCache { return &SourceCache{source.NewSharedCache()} }

// Wait returns when no background work is running.
func (c *SourceCache) Wait() { c.shared.Wait() }

// Downloads returns the part of the cache that another engine can use.
func (c *SourceCache) Downloads() *remote.Shared { return &c.shared.Downloads }

func (c *SourceCache) internal() *source.SharedCache {
	if c == nil {
		return nil
	}
	return c.shared
}
