// Package lru is a typed least-recently-used cache, bounded by the total weight of its values.
package lru

import (
	"sync"

	"k8s.io/utils/lru"
)

// Cache evicts its least recently used values when their total weight exceeds a limit. To bound a cache by count, give
// every value the weight 1. A Cache is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries *lru.Cache
	free    int // the limit minus the weight of all entries
}

type entry[V any] struct {
	value  V
	weight int
}

// New returns an empty cache that holds values up to a total weight of limit.
func New[K comparable, V any](limit int) *Cache[K, V] {
	c := &Cache[K, V]{free: limit}
	// Size 0 turns off the library's own limit on the number of entries.
	c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, value any) { c.free += value.(entry[V]).weight })
	return c
}

// Get returns the value stored under a key.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.entries.Get(key)
	stored, _ := value.(entry[V])
	return stored.value, ok
}

// Put stores a value. The value is shared from then on, and must not be modified.
func (c *Cache[K, V]) Put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, entry[V]{value, weight})
	for c.free -= weight; c.free < 0; {
		c.entries.RemoveOldest()
	}
}

// Fill returns the value stored under a key. If there is none, it calls build and stores the result, unless build
// fails.
func (c *Cache[K, V]) Fill(key K, build func() (value V, weight int, err error)) (V, error) {
	if value, ok := c.Get(key); ok {
		return value, nil
	}
	value, weight, err := build()
	if err == nil {
		c.Put(key, value, weight)
	}
	return value, err
}
