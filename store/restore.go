package store

import "slices"

// Restore replaces the store's contents with those of a snapshot. Revisions keep increasing: each object that
// differs is passed through withRevision, with the revision that it is about to get, and is stored again. The
// feed is reset, so its readers get ErrCompacted.
func (s *Store) Restore(snapshot *View, withRevision func(object any, revision int64) any) {
	for d := range allDifferences(s.Snapshot(), snapshot) {
		switch it := d.after; {
		case it == nil:
			s.remove(d.Key)
			s.retag(d.Key, d.before.tags, nil)
		case it.isObject:
			s.Put(d.Key, withRevision(it.value, s.revision+1), slices.Clone(it.tags))
		default:
			s.set(it)
		}
	}
	s.revision++
	s.restores++
	s.dirtyTables[""] = struct{}{} // forces a new snapshot, because the revision has changed even if no table has
	s.unsealed.changes, s.unsealed.hasGap = nil, true
}

// RestoreCount returns how often Restore has been called. A cache that follows the writes must be dropped when the
// count changes.
func (s *Store) RestoreCount() int { return s.restores }
