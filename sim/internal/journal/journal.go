// Package journal is the log of everything that happens in a world. Each entry records a change with its
// virtual time, its actor, and the earlier entry that caused it.
package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const (
	// MaxEntries is how many entries are kept. The digest also covers the older entries that have been dropped.
	MaxEntries = 50_000

	maxFields = 24

	entriesTable = "journal"
	headTable    = "journal-head"
)

// Verb is the type of an entry.
type Verb string

// The verbs. A Reported entry is a Kubernetes Event, and its Ref is the Event's involved object.
const (
	Created      Verb = "created"
	Updated      Verb = "updated"
	Deleted      Verb = "deleted"
	EventEmitted Verb = "reported"
	Committed    Verb = "committed"
)

// Entry is one change to an object, one Kubernetes Event or one git commit.
type Entry struct {
	Sequence uint64        `json:"sequence"`
	Time     time.Time     `json:"time"`
	Cluster  string        `json:"cluster,omitempty"`
	Actor    string        `json:"actor"`
	Verb     Verb          `json:"verb"`
	Ref      apiserver.Ref `json:"object"`
	// Cause is the sequence number of the entry that caused this one, or 0 if there is none, as for an external
	// request.
	Cause  uint64  `json:"cause,omitempty"`
	Note   string  `json:"note,omitempty"`
	Fields []Field `json:"fields,omitempty"`
	// Routine marks a write that a controller goes on making in a settled world.
	Routine bool `json:"routine,omitempty"`
}

// Unsettles reports whether the entry shows that the world is still changing.
func (e Entry) Unsettles() bool { return e.Verb != EventEmitted && !e.Routine }

// String returns text such as "kubectl updated Deployment shop/web: spec.replicas 5 → 2".
func (e Entry) String() string {
	const shown = 3
	var details []string
	if e.Note != "" {
		details = append(details, e.Note)
	}
	hasSignificant := slices.ContainsFunc(e.Fields, func(f Field) bool { return !e.isTimestamp(f) && !f.isBookkeeping() })
	for _, field := range e.Fields {
		if !e.isTimestamp(field) && (!hasSignificant || !field.isBookkeeping()) {
			details = append(details, field.String())
		}
	}
	if len(details) > shown {
		details = append(details[:shown], "…")
	}
	line := fmt.Sprintf("%s %s %s", e.Actor, e.Verb, e.Ref)
	if len(details) == 0 {
		return line
	}
	return line + ": " + strings.Join(details, ", ")
}

// Head is the summary of a journal. Its Digest is a running hash of every entry that was ever appended.
type Head struct {
	Sequence uint64 `json:"sequence"` // the sequence number of the last entry
	// LastChanged is the last time that an entry was appended for which Unsettles is true.
	LastChanged time.Time `json:"moved"`
	Digest      [32]byte  `json:"digest"`
}

// Journal gives access to the entries. Only a Journal returned by [In] can append to them.
type Journal struct {
	entries store.Records[Entry]
	head    store.Records[Head]
}

// In returns the journal of a store. Only the store's writer may use it.
func In(s *store.Store) Journal {
	return Journal{store.RecordsIn[Entry](s, entriesTable), store.RecordsIn[Head](s, headTable)}
}

// At returns the journal of a snapshot, for reading only.
func At(v *store.View) Journal {
	return Journal{store.RecordsAt[Entry](v, entriesTable), store.RecordsAt[Head](v, headTable)}
}

// EntryFor returns the entry for a write. The caller must fill in its time, cluster and cause.
func EntryFor(change apiserver.Change) Entry {
	entry := Entry{Actor: change.Actor, Ref: change.Ref}
	event, isEvent := change.New.(*corev1.Event)
	switch {
	case isEvent:
		involved := event.InvolvedObject
		kind := schema.FromAPIVersionAndKind(involved.APIVersion, involved.Kind).GroupKind()
		entry.Verb, entry.Ref = EventEmitted, apiserver.RefIn(kind, involved.Namespace, involved.Name)
		entry.Note = event.Reason + ": " + event.Message
	case change.Old == nil:
		entry.Verb = Created
	case change.New == nil:
		entry.Verb = Deleted
	default:
		entry.Verb, entry.Fields = Updated, changedFields(change.Old, change.New)
	}
	return entry
}

// Append adds an entry, and returns the sequence number that reactions to it should use as their cause. It
// skips an update that changes only timestamps, and the deletion of an Event. For those it returns the
// entry's own cause. The caller must not use the entry's Fields again.
func (j Journal) Append(entry Entry) uint64 {
	if entry.skipped() {
		return entry.Cause
	}
	head := j.Head()
	head.Digest = entry.digest(head.Digest)
	head.Sequence++
	if entry.Unsettles() {
		head.LastChanged = entry.Time
	}
	j.head.Put("", "", head)

	entry.Sequence = head.Sequence
	entry.Fields = fieldsToStore(entry.Fields, entry.Ref)
	j.entries.Put("", recordName(entry.Sequence), entry)
	if entry.Sequence > MaxEntries {
		j.entries.Delete("", recordName(entry.Sequence-MaxEntries))
	}
	return entry.Sequence
}

func (e Entry) skipped() bool {
	if e.Verb == Deleted {
		return e.Ref.Group == "" && e.Ref.Kind == "Event"
	}
	for _, field := range e.Fields {
		if !e.isTimestamp(field) {
			return false
		}
	}
	return e.Verb == Updated
}

func (e Entry) digest(previous [32]byte) [32]byte {
	var buffer [2048]byte
	data := append(buffer[:0], previous[:]...)
	data = binary.BigEndian.AppendUint64(data, uint64(e.Time.UnixNano()))
	data = binary.BigEndian.AppendUint64(data, e.Cause)
	data = appendTerminated(data, e.Cluster, e.Actor, string(e.Verb), e.Ref.Group, e.Ref.Kind, e.Ref.Namespace, e.Ref.Name, e.Note)
	for _, field := range e.Fields {
		data = appendTerminated(data, field.Path, field.To)
	}
	return sha256.Sum256(data)
}

func appendTerminated(data []byte, parts ...string) []byte {
	for _, part := range parts {
		data = append(append(data, part...), 0)
	}
	return data
}

// Head returns the journal's summary.
func (j Journal) Head() Head {
	head, _ := j.head.Get("", "")
	return head
}

// Get returns the entry with a sequence number, and whether the journal still has it.
func (j Journal) Get(sequence uint64) (Entry, bool) { return j.entries.Get("", recordName(sequence)) }

// Since yields the entries after a sequence number, oldest first.
func (j Journal) Since(sequence uint64) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, entry := range j.entries.From("", recordName(sequence+1)) {
			if !yield(entry) {
				return
			}
		}
	}
}

// Backward yields the entries, newest first.
func (j Journal) Backward() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for sequence := j.Head().Sequence; ; sequence-- {
			if entry, ok := j.Get(sequence); !ok || !yield(entry) {
				return
			}
		}
	}
}

// recordName encodes a sequence number so that the names sort in numeric order.
func recordName(sequence uint64) string { return string(binary.BigEndian.AppendUint64(nil, sequence)) }
