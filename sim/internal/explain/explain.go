// Package explain answers "why?" from the journal's causes.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	longestChain = 7
	effectsShown = 6
)

// Explanation is the story of an object's last real change.
type Explanation struct {
	// Chain leads from the first cause to the change itself. A gap in a long one is a zero entry.
	Chain []journal.Entry
	// Dropped says that the first cause is older than the journal.
	Dropped bool
	// Effects is what the change set off, and Waiting what has yet to happen.
	Effects, Waiting []string
}

// Why explains an object, which may have been deleted. It needs the turn.
func Why(w *world.World, c *world.Cluster, ref apiserver.Ref) (Explanation, bool) {
	e := Explanation{Waiting: waiting(w, c, ref)}
	change, found := lastChange(w.Journal, c.Name, ref)
	if !found {
		e.Dropped = true
		return e, c.API.Get(ref) != nil
	}
	e.Chain, e.Dropped = chain(w.Journal, change)
	e.Effects = effects(w.Journal, change)
	return e, true
}

// lastChange finds the last entry that changed what an object should be, and
// not just how it is doing. For an Application, that includes the moment that
// it left sync, and the start of an operation.
func lastChange(j journal.Journal, cluster string, ref apiserver.Ref) (journal.Entry, bool) {
	matters := func(field journal.Field) bool {
		switch {
		case ref.GroupKind() != api.ApplicationKind:
			return !strings.HasPrefix(field.Path, "status") && !strings.HasPrefix(field.Path, "metadata.annotations") &&
				!strings.HasPrefix(field.Path, "metadata.finalizers")
		case field.Path == "status.sync.status":
			return field.To != `"Synced"`
		}
		return strings.HasPrefix(field.Path, "spec") || field.Path == "metadata.deletionTimestamp" || (field.Path == "operation" && field.To != "")
	}
	for entry := range j.Backward() {
		if entry.Ref != ref || entry.Cluster != cluster || entry.Verb == journal.Reported {
			continue
		}
		if entry.Verb != journal.Updated {
			return entry, true
		}
		if fields := slices.DeleteFunc(slices.Clone(entry.Fields), func(f journal.Field) bool { return !matters(f) }); len(fields) > 0 {
			entry.Fields = fields
			return entry, true
		}
	}
	return journal.Entry{}, false
}

func chain(j journal.Journal, last journal.Entry) (entries []journal.Entry, dropped bool) {
	entries = []journal.Entry{last}
	for cause := last.Cause; cause != 0; {
		entry, kept := j.Get(cause)
		if dropped = !kept; dropped {
			break
		}
		// A controller that reacts to its own write is still on the same step of the story.
		if next := &entries[len(entries)-1]; entry.Actor == next.Actor && entry.Ref == next.Ref && len(entries) > 1 {
			*next = entry
		} else {
			entries = append(entries, entry)
		}
		cause = entry.Cause
	}
	slices.Reverse(entries)
	if len(entries) > longestChain {
		const kept = longestChain / 2
		entries = slices.Concat(entries[:kept], []journal.Entry{{}}, entries[len(entries)-kept:])
	}
	return entries, dropped
}

// effects sums up what descends from a change: "replicaset-controller created 3 Pods".
func effects(j journal.Journal, change journal.Entry) []string {
	type deed struct {
		actor, kind string
		verb        journal.Verb
	}
	var order []deed
	first, objects := map[deed]journal.Entry{}, map[deed]map[apiserver.Ref]bool{}
	descends := map[uint64]bool{change.Sequence: true}
	for entry := range j.Since(change.Sequence) {
		if !descends[entry.Cause] {
			continue
		}
		descends[entry.Sequence] = true
		if !isDeed(entry) || entry.Ref == change.Ref {
			continue
		}
		d := deed{entry.Actor, entry.Ref.Kind, entry.Verb}
		if objects[d] == nil {
			order, first[d], objects[d] = append(order, d), entry, map[apiserver.Ref]bool{}
		}
		objects[d][entry.Ref] = true
	}
	var lines []string
	for _, d := range order[:min(len(order), effectsShown)] {
		if n := len(objects[d]); n > 1 {
			lines = append(lines, fmt.Sprintf("%s %s %d %s objects", d.actor, d.verb, n, d.kind))
		} else {
			lines = append(lines, first[d].String())
		}
	}
	if more := len(order) - effectsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more kinds of change, which gitopsim timeline lists", more))
	}
	return lines
}

// isDeed tells a change to what is wanted from a report on how things are.
func isDeed(entry journal.Entry) bool {
	return entry.Verb == journal.Created || entry.Verb == journal.Deleted || slices.ContainsFunc(entry.Fields, func(f journal.Field) bool {
		return !strings.HasPrefix(f.Path, "status") && !strings.HasPrefix(f.Path, "metadata")
	})
}
