package managedfields

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

// Object is an API object with metadata.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Scheme makes, defaults and converts the objects of a kind.
type Scheme interface {
	runtime.ObjectConvertor
	runtime.ObjectDefaulter
	runtime.ObjectCreater
	runtime.ObjectTyper
}

// Tracker works out ownership for writes to one version and subresource of a kind.
type Tracker struct {
	Kind        schema.GroupVersionKind
	Hub         schema.GroupVersion
	Subresource string
	Scheme      Scheme
	Types       schemas.Versions
	// Ignored leaves out the fields that such a write cannot change.
	Ignored map[fieldpath.APIVersion]fieldpath.Filter
	// Precedents, if set, belongs to this tracker alone.
	Precedents *Precedents
}

// Write is a change by one manager. Both objects are in the tracker's version,
// without managedFields, and are only read.
type Write struct {
	Manager string
	Now     time.Time
	// Live is empty for a creation.
	Live   Object
	Object Object
	Owners Entries // those of Live
}

// Update returns the owners after a create, update or patch. Claimed is what
// the request itself gave as managedFields. As in Kubernetes, a write is never
// refused because its fields cannot be tracked.
func (t Tracker) Update(w Write, claimed Entries) Entries {
	if t.Subresource != "" || (len(claimed) > 0 && Same(claimed, w.Owners)) {
		claimed = nil
	}
	if claimed == nil && t.routine(w) {
		if entries, err := t.updateRoutinely(w); err == nil {
			return entries
		}
	}
	entries, err := t.updateInFull(w, claimed)
	if err != nil {
		return w.Owners
	}
	return entries
}

func (t Tracker) updateInFull(w Write, claimed Entries) (Entries, error) {
	manager, err := t.fieldManager()
	if err != nil {
		return nil, err
	}
	var clock ranks
	clock.learn(w.Owners, claimed)
	live, object := w.Live.DeepCopyObject().(Object), w.Object.DeepCopyObject().(Object)
	live.SetManagedFields(clock.hide(w.Owners))
	object.SetManagedFields(clock.hide(claimed))
	result, err := manager.Update(live, object, w.Manager)
	if err != nil {
		return nil, err
	}
	return clock.reveal(Of(result.(Object)), w.Now), nil
}

// Apply merges w.Object, which is a manifest, into the live object. It returns
// the result in the hub version, and its owners.
func (t Tracker) Apply(w Write, force bool) (Object, Entries, error) {
	manager, err := t.fieldManager()
	if err != nil {
		return nil, nil, err
	}
	var clock ranks
	clock.learn(w.Owners)
	live := w.Live.DeepCopyObject().(Object)
	live.SetManagedFields(clock.hide(w.Owners))
	merged, err := manager.Apply(live, w.Object, w.Manager, force)
	if err != nil {
		return nil, nil, err
	}
	entries := clock.reveal(Of(merged.(Object)), w.Now)
	merged.(Object).SetManagedFields(nil)
	// An apply that changes nothing comes back in the version that it was given in.
	merged, err = t.Scheme.ConvertToVersion(merged, t.Hub)
	if err != nil {
		return nil, nil, err
	}
	return merged.(Object), entries, nil
}

func (t Tracker) fieldManager() (*managedfields.FieldManager, error) {
	construct := managedfields.NewDefaultFieldManager
	if t.Hub.Version != runtime.APIVersionInternal {
		construct = managedfields.NewDefaultCRDFieldManager
	}
	return construct(t.Types, t.Scheme, t.Scheme, t.Scheme, t.Kind, t.Hub, t.Subresource, t.Ignored)
}

// ranks hides virtual times from Kubernetes' field manager, which stamps entries
// from the wall clock and then compares the stamps. It is shown each time's rank,
// as a second of 1970, so whatever it stamps is the newest and can be told apart.
type ranks []int64

func (r *ranks) learn(lists ...Entries) {
	for _, entry := range slices.Concat(lists...) {
		*r = append(*r, seconds(entry))
	}
	slices.Sort(*r)
}

func (r ranks) hide(entries Entries) Entries {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.Time != nil {
			entries[i].Time = &metav1.Time{Time: time.Unix(int64(slices.Index(r, seconds(entry))+1), 0)}
		}
	}
	return entries
}

func (r ranks) reveal(entries Entries, now time.Time) Entries {
	for i, entry := range entries {
		entries[i].FieldsV1 = fieldsOf(entry).encoded
		switch rank := seconds(entry); {
		case entry.Time == nil:
		case rank >= 1 && rank <= int64(len(r)):
			entries[i].Time = stamp(time.Unix(r[rank-1], 0))
		default:
			entries[i].Time = stamp(now)
		}
	}
	sortEntries(entries)
	return entries
}

func stamp(t time.Time) *metav1.Time { return &metav1.Time{Time: time.Unix(t.Unix(), 0)} }
