package managedfields

import (
	"bytes"
	"slices"
)

// UpdateOwnStatusFast is the fast path of Update for a write that changes only the status. It returns false if a
// different manager owns a part of the status.
//
// The other managers then lose nothing, so only the writer's entry is computed. That entry does not mention the
// object's labels, owner or containers, so its cached result serves the objects of every workload.
func (t Tracker) UpdateOwnStatusFast(w Write) (Entries, bool) {
	if !t.canUpdateFast(w) {
		return nil, false
	}
	others, own := make(Entries, 0, len(w.LiveEntries)+1), Entries(nil)
	writer := t.entryOf(w)
	for i, entry := range w.LiveEntries {
		switch {
		case sameOwner(entry, writer):
			own = w.LiveEntries[i : i+1]
		case entry.FieldsV1 == nil || bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:status"`)):
			return nil, false
		default:
			others = append(others, entry)
		}
	}
	w.LiveEntries = own
	own, err := t.updateFast(w)
	entries := append(others, own...)
	sortEntries(entries)
	return slices.Clip(entries), err == nil
}
