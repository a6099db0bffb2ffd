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

// Scheme creates, defaults and converts the objects of a kind.
type Scheme interface {
	runtime.ObjectConvertor
	runtime.ObjectDefaulter
	runtime.ObjectCreater
	runtime.ObjectTyper
}

// Tracker computes field ownership for writes to one version and subresource of a kind.
type Tracker struct {
	Kind        schema.GroupVersionKind
	Hub         schema.GroupVersion
	Subresource string
	Scheme      Scheme
	Types       schemas.Versions
	// Ignored filters out the fields that these writes cannot change.
	Ignored map[fieldpath.APIVersion]fieldpath.Filter
	// Cache is optional, and must not be shared with a different tracker.
	Cache *FieldSetCache
}

// Write is a change by one manager. Both objects are in the tracker's version and have no managedFields. The
// tracker does not modify them.
type Write struct {
	Manager string
	Now     time.Time
	// Live is empty for a creation.
	Live        Object
	Object      Object
	LiveEntries Entries // the managedFields of Live
}

// Update returns the entries after a create, update or patch. The argument requested holds the managedFields
// that the request itself set, if any. As in Kubernetes, a write is never refused because its fields cannot
// be tracked.
func (t Tracker) Update(w Write, requested Entries) Entries {
	if t.Subresource != "" || (len(requested) > 0 && Same(requested, w.LiveEntries)) {
		requested = nil
	}
	if requested == nil && t.canUpdateFast(w) {
		if entries, err := t.updateFast(w); err == nil {
			return entries
		}
	}
	entries, err := t.updateWithFieldManager(w, requested)
	if err != nil {
		return w.LiveEntries
	}
	return entries
}

func (t Tracker) updateWithFieldManager(w Write, requested Entries) (Entries, error) {
	manager, err := t.fieldManager()
	if err != nil {
		return nil, err
	}
	var ranks timeRanks
	ranks.collect(w.LiveEntries, requested)
	live, object := w.Live.DeepCopyObject().(Object), w.Object.DeepCopyObject().(Object)
	live.SetManagedFields(ranks.toRanks(w.LiveEntries))
	object.SetManagedFields(ranks.toRanks(requested))
	result, err := manager.Update(live, object, w.Manager)
	if err != nil {
		return nil, err
	}
	return ranks.toTimes(Of(result.(Object)), w.Now), nil
}

// Apply merges the manifest in w.Object into the live object, as a server-side apply. It returns the result
// in the hub version, and its entries.
func (t Tracker) Apply(w Write, force bool) (Object, Entries, error) {
	manager, err := t.fieldManager()
	if err != nil {
		return nil, nil, err
	}
	var ranks timeRanks
	ranks.collect(w.LiveEntries)
	live := w.Live.DeepCopyObject().(Object)
	live.SetManagedFields(ranks.toRanks(w.LiveEntries))
	merged, err := manager.Apply(live, w.Object, w.Manager, force)
	if err != nil {
		return nil, nil, err
	}
	entries := ranks.toTimes(Of(merged.(Object)), w.Now)
	merged.(Object).SetManagedFields(nil)
	// An apply that changes nothing returns the object in its original version, so convert it.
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

// timeRanks hides virtual times from Kubernetes' field manager, which sets the times of entries from the wall
// clock and then compares them. Each virtual time is replaced by its rank, as that many seconds into 1970.
// Any time that the field manager sets is then the newest, and is easy to recognise afterwards.
type timeRanks []int64

func (r *timeRanks) collect(lists ...Entries) {
	for _, entry := range slices.Concat(lists...) {
		*r = append(*r, seconds(entry))
	}
	slices.Sort(*r)
}

func (r timeRanks) toRanks(entries Entries) Entries {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.Time != nil {
			entries[i].Time = &metav1.Time{Time: time.Unix(int64(slices.Index(r, seconds(entry))+1), 0)}
		}
	}
	return entries
}

func (r timeRanks) toTimes(entries Entries, now time.Time) Entries {
	for i, entry := range entries {
		entries[i].FieldsV1 = fieldsOf(entry).encoded
		switch rank := seconds(entry); {
		case entry.Time == nil:
		case rank >= 1 && rank <= int64(len(r)):
			entries[i].Time = entryTime(time.Unix(r[rank-1], 0))
		default:
			entries[i].Time = entryTime(now)
		}
	}
	sortEntries(entries)
	return entries
}

func entryTime(t time.Time) *metav1.Time { return &metav1.Time{Time: time.Unix(t.Unix(), 0)} }
