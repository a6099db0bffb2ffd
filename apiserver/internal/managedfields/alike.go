package managedfields

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// likeness is all that the owners after a routine update depend on, apart from times.
type likeness struct {
	scope   any
	outline string
	manager string
	owners  [4]metav1.ManagedFieldsEntry // their field sets are interned, so addresses tell them apart
}

// outcomes remembers the owners after recent updates by their likeness. An
// entry that the update stamped has the time present; the others have none.
var outcomes = lru.New(2048)

var present = time.Unix(1, 0)

// UpdateAlike is Update for a write that claims no entries and changes no list
// whose items are owned one by one. Who owns what then depends on which fields
// change, and not on their values, so one write's answer serves for all like it.
// Outline must name those fields, and scope must stand for the tracker.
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
		outcomes.Add(key, outcome)
	}
	entries := slices.Clone(outcome.(Entries))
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
