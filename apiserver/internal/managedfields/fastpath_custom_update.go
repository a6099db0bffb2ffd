package managedfields

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/internal/lru"
)

// customUpdateKey holds everything that the entries after an update of a custom resource depend on, apart
// from their times.
type customUpdateKey struct {
	scope         any
	subresource   string
	changedFields string
	manager       string
	liveEntries   [4]metav1.ManagedFieldsEntry // the field sets are interned, so their addresses identify them
}

// customUpdateCache holds the entries that recent updates resulted in. An entry whose time the update set has
// placeholderTime, and all other entries have no time.
var customUpdateCache = lru.New[customUpdateKey, Entries](2048)

var placeholderTime = time.Unix(1, 0)

// UpdateCustomFast is a fast path of Update. The write must not set managedFields itself, and must not change
// a list whose items are owned individually. Ownership then depends only on which fields change, not on their
// values, so the result is cached across writes that change the same fields.
//
// The argument changedFields must list those fields, and scope must be a comparable value that identifies the
// resource.
func (t Tracker) UpdateCustomFast(w Write, scope any, changedFields string) Entries {
	key := customUpdateKey{scope: scope, subresource: t.Subresource, changedFields: changedFields, manager: w.Manager}
	if len(w.LiveEntries) > len(key.liveEntries) || !t.canUpdateFast(w) {
		return t.Update(w, nil)
	}
	for i, entry := range w.LiveEntries {
		entry.Time = nil
		key.liveEntries[i] = entry
	}
	cached, ok := customUpdateCache.Get(key)
	if !ok {
		withoutTimes := w
		withoutTimes.Now, withoutTimes.LiveEntries = placeholderTime, slices.Clone(key.liveEntries[:len(w.LiveEntries)])
		cached = t.Update(withoutTimes, nil)
		customUpdateCache.Put(key, cached, 1)
	}
	entries := slices.Clone(cached)
	for i, entry := range entries {
		if entry.Time != nil {
			entries[i].Time = entryTime(w.Now)
			continue
		}
		before := slices.IndexFunc(w.LiveEntries, func(other metav1.ManagedFieldsEntry) bool { return sameOwner(entry, other) })
		entries[i].Time = w.LiveEntries[before].Time
	}
	sortEntries(entries)
	return entries
}
