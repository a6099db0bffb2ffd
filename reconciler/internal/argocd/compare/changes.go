package compare

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
)

// RecentChanges has the last 64 writes in all clusters. If there were no more since an Application's last comparison, as
// between two waves of a sync, the [Cache] looks up only the objects that were written. The zero value is ready for use.
type RecentChanges struct {
	count  int
	recent [64]change
}

type change struct {
	ref apiserver.Ref
	// trackedBy is the instance name of the Application that tracks the object after the write, or "".
	trackedBy string
}

// Add records a write. It must be called for every write, except those of Events.
func (r *RecentChanges) Add(ref apiserver.Ref, trackedBy string) {
	r.recent[r.count%len(r.recent)] = change{ref, trackedBy}
	r.count++
}

// changes are the writes since a comparison. If they are not known, any object may have changed.
type changes struct {
	known  bool
	writes []change
}

func (r *RecentChanges) since(count int) changes {
	if r == nil || r.count-count > len(r.recent) {
		return changes{}
	}
	found := changes{known: true}
	for ; count < r.count; count++ {
		found.writes = append(found.writes, r.recent[count%len(r.recent)])
	}
	return found
}

func (c changes) mayInclude(ref apiserver.Ref) bool {
	return !c.known || slices.ContainsFunc(c.writes, func(write change) bool { return write.ref.Name == ref.Name })
}

// mayAddExtras reports whether an Application may have gained a live object that is not desired. Any write of a
// StatefulSet counts, because a PersistentVolumeClaim is tracked again once its StatefulSet is gone.
func (c changes) mayAddExtras(t *targets, instance string) bool {
	return !c.known || slices.ContainsFunc(t.hooks, func(hook *Manifest) bool { return c.mayInclude(hook.Ref) }) ||
		slices.ContainsFunc(c.writes, func(write change) bool {
			return write.trackedBy == instance && !t.isDesired[write.ref] || write.ref.Kind == "StatefulSet"
		})
}
