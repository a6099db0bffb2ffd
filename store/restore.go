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
	for d := range allDifferences(s.Snapshot(), snapshot) {
		switch it := d.after; {
		case it == nil:
			s.remove(d.Key)
			s.retag(d.Key, d.before.tags, nil)
		case it.object:
			s.Put(d.Key, renew(it.value, s.revision+1), slices.Clone(it.tags))
		default:
			s.set(it)
		}
	}
	s.revision++
	s.stale[""] = struct{}{} // the revision has changed, even if nothing else has
	s.unsealed.changes, s.unsealed.broken = nil, true
}

// Save writes a snapshot to a file that [Open] can read, replacing any at path.
func Save(snapshot *View, path string) error {
	draft := path + ".draft"
	_ = os.Remove(draft) // left by a crash
	s, err := Open(draft, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(s.file.save(snapshot, trail{lost: true}), s.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}
