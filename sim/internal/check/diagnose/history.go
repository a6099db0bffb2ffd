package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	// eventsShown is the most lines of history that a finding has.
	eventsShown = 5
	// Existence stands for a field when a whole object is created or deleted.
	Existence = "its existence"
)

// History is the journal of one stage, by object.
type History struct {
	journal  journal.Journal
	since    uint64
	began    time.Time
	byObject map[historyKey][]journal.Entry
}

type historyKey struct {
	cluster string
	ref     apiserver.Ref
}

// NewHistory returns the entries after a sequence number. Their times are shown relative to began.
func NewHistory(j journal.Journal, since uint64, began time.Time) *History {
	return &History{journal: j, since: since, began: began}
}

// Of returns what has happened to an object in the cluster of a name. The journal is first read here, so a
// rehearsal with no problems never pays for it.
func (h *History) Of(cluster string, ref apiserver.Ref) []journal.Entry {
	if h.byObject == nil {
		h.byObject = map[historyKey][]journal.Entry{}
		for entry := range h.journal.Since(h.since) {
			key := historyKey{entry.Cluster, entry.Ref}
			h.byObject[key] = append(h.byObject[key], entry)
		}
	}
	return h.byObject[historyKey{cluster, ref}]
}

// Entries returns what has happened to one of the cluster's objects.
func (c Cluster) Entries(ref apiserver.Ref) []journal.Entry { return c.History.Of(c.Name, ref) }

// EventOf splits the journal's entry for a Kubernetes Event. Both results are empty for any other entry.
func EventOf(entry journal.Entry) (reason, message string) {
	if entry.Verb == journal.EventEmitted {
		reason, message, _ = strings.Cut(entry.Note, ": ")
	}
	return reason, message
}

// WrittenFields returns the fields that an entry changed, apart from the status and other bookkeeping.
func WrittenFields(entry journal.Entry) (paths []string) {
	marksForDeletion := func(field journal.Field) bool { return field.Path == "metadata.deletionTimestamp" }
	if entry.Verb == journal.Created || entry.Verb == journal.Deleted || slices.ContainsFunc(entry.Fields, marksForDeletion) {
		return []string{Existence}
	}
	for _, field := range entry.Fields {
		if !strings.HasPrefix(field.Path, "status") && !strings.Contains(field.Path, "last-applied-configuration") && !strings.HasSuffix(field.Path, "/revision") {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

// OtherWriter returns who, apart from the field manager of the syncs, last wrote one of some fields of an object, and which field.
func (c Cluster) OtherWriter(ref apiserver.Ref, syncManager string, wanted func(path string) bool) (actor, field string) {
	for _, entry := range slices.Backward(c.Entries(ref)) {
		written := WrittenFields(entry)
		if i := slices.IndexFunc(written, wanted); i >= 0 && entry.Actor != syncManager {
			actor, field = entry.Actor, written[i]
			if entry.Verb != journal.Deleted { // another actor may have asked for the deletion earlier
				break
			}
		}
	}
	for _, hpa := range kube.OfType[*autoscalingv2.HorizontalPodAutoscaler](c.Objects.List(kube.HorizontalPodAutoscaler, ref.Namespace)) {
		if target := hpa.Spec.ScaleTargetRef; actor != "" && field == "spec.replicas" && target.Kind == ref.Kind && target.Name == ref.Name {
			actor = "HorizontalPodAutoscaler " + hpa.Name
		}
	}
	return actor, field
}

var routineEvents = []string{"Scheduled", "Pulling", "Pulled", "Created", "Started", "SuccessfulCreate"}

// Events describes what happened to some objects, merged with an app's own Events, in a few lines without repeats.
func (c Cluster) Events(ofApp []journal.Entry, objects ...apiserver.Ref) []string {
	entries := slices.Clone(ofApp)
	for _, ref := range objects {
		for _, entry := range c.Entries(ref) {
			if reason, _ := EventOf(entry); reason != "" && !slices.Contains(routineEvents, reason) || len(WrittenFields(entry)) > 0 && ref.Kind != "Pod" {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	seen := map[string]bool{}
	entries = slices.DeleteFunc(entries, func(entry journal.Entry) bool {
		reason, _ := EventOf(entry)
		key := fmt.Sprint(entry.Ref, entry.Verb, reason, WrittenFields(entry))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
	if len(entries) > eventsShown {
		entries = slices.Concat(entries[:eventsShown-2], entries[len(entries)-2:])
	}
	return c.History.describe(entries)
}

// FirstWrites describes the first few writes to an object, repeats included.
func (c Cluster) FirstWrites(ref apiserver.Ref) []string {
	entries := slices.DeleteFunc(slices.Clone(c.Entries(ref)), func(e journal.Entry) bool { return len(WrittenFields(e)) == 0 })
	return c.History.describe(entries[:min(len(entries), eventsShown)])
}

func (h *History) describe(entries []journal.Entry) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("+%s %s", entry.Time.Sub(h.began).Round(time.Second), sentence(entry)))
	}
	return lines
}

func sentence(entry journal.Entry) string {
	if _, message := EventOf(entry); entry.Verb == journal.EventEmitted {
		return state.ShortName(entry.Ref) + ": " + message
	}
	written := WrittenFields(entry)
	entry.Fields = slices.DeleteFunc(slices.Clone(entry.Fields), func(f journal.Field) bool { return !slices.Contains(written, f.Path) })
	return entry.String()
}
