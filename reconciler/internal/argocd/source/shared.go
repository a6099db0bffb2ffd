package source

import (
	"sync"

	"github.com/gitopsim/gitopsim/internal/lru"
)

// SharedCache is what several services share. Package reconciler's SourceCache describes it.
type SharedCache struct {
	renders    *lru.Cache[hash, *cachedRender]
	background sync.WaitGroup
}

// NewSharedCache returns an empty cache.
func NewSharedCache() *SharedCache {
	return &SharedCache{renders: lru.New[hash, *cachedRender](maxCachedObjects)}
}

// Wait returns when no background work is running.
func (c *SharedCache) Wait() { c.background.Wait() }
