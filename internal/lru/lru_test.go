package lru

import "testing"

func TestEvictsLeastRecentlyUsed(t *testing.T) {
	cache := New[string, int](10)
	cache.Put("old", 1, 4)
	cache.Put("unused", 2, 4)
	cache.Put("unused", 2, 4)
	cache.Get("old")
	cache.Put("new", 3, 4)
	for key, want := range map[string]bool{"old": true, "unused": false, "new": true} {
		if _, kept := cache.Get(key); kept != want {
			t.Errorf("%s kept is %t, want %t", key, kept, want)
		}
	}
}
