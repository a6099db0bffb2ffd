// Package lru is a cache bounded by the weight of what it holds.
package lru

import (
	"sync"

	"github.com/golang/groupcache/lru"
)

// Cache forgets its least recently used values once their weights pass a
// limit. Any goroutine may use it.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries lru.Cache
	room    int
}

type entry[V any] struct {
	value  V
	weight int
}

// New returns an empty cache.
func New[K comparable, V any](limit int) *Cache[K, V] {
	c := &Cache[K, V]{room: limit}
	c.entries.OnEvicted = func(_ lru.Key, value any) { c.room += value.(entry[V]).weight }
	return c
}

// Get returns the value kept under a key.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.entries.Get(key)
	kept, _ := value.(entry[V])
	return kept.value, ok
}

// Put keeps a value, which from then on must not change.
func (c *Cache[K, V]) Put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, entry[V]{value, weight})
	for c.room -= weight; c.room < 0; {
		c.entries.RemoveOldest()
	}
}

// Fill returns the value kept under a key, making it first if need be. Errors are not kept.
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
