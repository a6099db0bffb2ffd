package store

import (
	"errors"
	"os"
	"slices"
)

// Restore makes the store hold what a snapshot holds. Revisions go on rising:
// each object that differs is stored anew, as renew returns it for the revision
// that it is about to take. The feed starts again, so every reader must too.
func (s *Store) Restore(snapshot *View, renew func(object any, revision int64) any) {
	present := s.Snapshot()
	for it := range present.items {
		if snapshot.find(it.Key) == nil {
			s.remove(it.Key)
			s.retag(it.Key, it.tags, nil)
		}
	}
	for it := range snapshot.items {
		switch {
		case present.find(it.Key) == it:
		case it.object:
			s.Put(it.Key, renew(it.value, s.revision+1), slices.Clone(it.tags))
		default:
			s.set(it)
		}
	}
	s.revision++
	s.stale[""] = struct{}{} // the revision has changed, even if nothing else has
	s.unsealed.changes, s.unsealed.broken = nil, true
}

// items yields everything, in key order.
func (v *View) items(yield func(*item) bool) {
	more := true
	for _, name := range v.tableNames() {
		v.tables[name].Scan(func(it *item) bool {
			more = more && yield(it)
			return more
		})
	}
}

// Save writes a snapshot to a file that [Open] can read, replacing any at path.
func Save(snapshot *View, path string) error {
	draft := path + ".draft"
	_ = os.Remove(draft) // left by a crash
	s, err := Open(draft, nil)
	if err != nil {
		return err
	}
	everything := batch{view: snapshot}
	for it := range snapshot.items {
		everything.dirty = append(everything.dirty, it.Key)
	}
	if err := errors.Join(s.file.save(everything), s.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}
