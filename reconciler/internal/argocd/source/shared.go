package source

import (
	"sync"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// SharedCache is what several services share. Package reconciler's SourceCache describes it.
type SharedCache struct {
	downloadMemory remote.Memory
	renders        *lru.Cache[hash, *cachedRender]
	background     sync.WaitGroup
}

// NewSharedCache returns an empty cache.
func NewSharedCache() *SharedCache {
	return &SharedCache{renders: lru.New[hash, *cachedRender](maxCachedObjects)}
}

// Wait returns when no background work is running.
func (c *SharedCache) Wait() { c.background.Wait() }
