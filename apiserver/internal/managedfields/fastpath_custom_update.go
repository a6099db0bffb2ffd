package managedfields

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/internal/lru"
)

// customUpdateKey holds everything that the entries after an update of a custom resource depend on, apart
// from their times.
type likeness struct {
	scope   any
	outline string
	manager string
	owners  [4]metav1.ManagedFieldsEntry // the field sets are interned, so their addresses identify them
}

// customUpdateCache holds the entries that recent updates resulted in. An entry whose time the update set has
// placeholderTime, and all other entries have no time.
var outcomes = lru.New[likeness, Entries](2048)

var present = time.Unix(1, 0)

// UpdateCustomFast is a fast path of Update. The write must not set managedFields itself, and must not change
// a list whose items are owned individually. Ownership then depends only on which fields change, not on their
// values, so the result is cached across writes that change the same fields.
//
// The argument changedFields must list those fields, and scope must be a comparable value that identifies the
// tracker.
func (t Tracker) UpdateAlike(w Write, scope any, outline string) Entries {
	key := likeness{scope: scope, outline: outline, manager: w.Manager}
	if len(w.Owners) > len(key.owners) || !t.routine(w) {
		return t.Update(w, nil)
	}
	for i, entry := range w.Owners {
		entry.Time = nil
		key.owners[i] = entry
	}
	outcome, ok := outcomes.Get(key)
	if !ok {
		timeless := w
		timeless.Now, timeless.Owners = present, slices.Clone(key.owners[:len(w.Owners)])
		outcome = t.Update(timeless, nil)
		outcomes.Put(key, outcome, 1)
	}
	entries := slices.Clone(outcome)
	for i, entry := range entries {
		if entry.Time != nil {
			entries[i].Time = stamp(w.Now)
			continue
		}
		before := slices.IndexFunc(w.Owners, func(other metav1.ManagedFieldsEntry) bool { return sameOwner(entry, other) })
		entries[i].Time = w.Owners[before].Time
	}
	sortEntries(entries)
	return entries
}
