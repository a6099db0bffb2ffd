// Package explain answers "gitopsim why" by following the causes that the journal records.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	maxChainLength = 7
	maxEffects     = 6
)

// Explanation gives the causes and effects of an object's last significant change.
type Explanation struct {
	// Chain leads from the root cause to the change itself. In a long chain, a zero entry replaces the middle.
	Chain []journal.Entry
	// Dropped is true if the root cause is older than the journal's oldest entry.
	Dropped bool
	// Effects lists what the change caused, and Waiting lists what has not happened yet.
	Effects, Waiting []string
}

// Why explains an object, which may have been deleted. It returns false if neither the cluster nor the journal has
// the object. The values of Secrets are masked. The caller must hold the world lock.
func Why(w *world.World, c *world.Cluster, ref apiserver.Ref) (Explanation, bool) {
	e, masker := Explanation{Waiting: waitingFor(w, c, ref)}, w.Masker(w.Store.Published())
	for i, line := range e.Waiting {
		e.Waiting[i] = masker.Message(line)
	}
	isSignificant := isSpecChange
	if appEngine, isApp := w.EngineFor(ref.GroupKind()); isApp {
		isSignificant = appEngine.IsSignificantChange
	}
	change, found := lastChange(w.Journal, c.Name, ref, isSignificant)
	if !found {
		e.Dropped = true
		return e, c.API.Get(ref) != nil
	}
	e.Chain, e.Dropped = causeChain(w.Journal, change)
	for i, entry := range e.Chain {
		e.Chain[i] = entry.Masked(masker)
	}
	e.Effects = effects(w.Journal, change, masker)
	return e, true
}

// isSpecChange reports whether a changed field says what an object should be, and not how it is doing.
func isSpecChange(field journal.Field) bool {
	return !strings.HasPrefix(field.Path, "status") && !strings.HasPrefix(field.Path, "metadata.annotations") &&
		!strings.HasPrefix(field.Path, "metadata.finalizers")
}

// lastChange returns the last entry that created or deleted the object, or changed a significant field of it.
// The entry lists only the significant fields.
func lastChange(j journal.Journal, cluster string, ref apiserver.Ref, isSignificant func(journal.Field) bool) (journal.Entry, bool) {
	for entry := range j.Backward() {
		if entry.Ref != ref || entry.Cluster != cluster || entry.Verb == journal.EventEmitted {
			continue
		}
		if entry.Verb != journal.Updated {
			return entry, true
		}
		if fields := slices.DeleteFunc(slices.Clone(entry.Fields), func(f journal.Field) bool { return !isSignificant(f) }); len(fields) > 0 {
			entry.Fields = fields
			return entry, true
		}
	}
	return journal.Entry{}, false
}

func causeChain(j journal.Journal, last journal.Entry) (entries []journal.Entry, dropped bool) {
	entries = []journal.Entry{last}
	for cause := last.Cause; cause != 0; {
		entry, kept := j.Get(cause)
		if dropped = !kept; dropped {
			break
		}
		// Consecutive writes by one actor to one object count as a single step.
		if next := &entries[len(entries)-1]; entry.Actor == next.Actor && entry.Ref == next.Ref && len(entries) > 1 {
			*next = entry
		} else {
			entries = append(entries, entry)
		}
		cause = entry.Cause
	}
	slices.Reverse(entries)
	if len(entries) > maxChainLength {
		const kept = maxChainLength / 2
		entries = slices.Concat(entries[:kept], []journal.Entry{{}}, entries[len(entries)-kept:])
	}
	return entries, dropped
}

// effects summarizes the direct and indirect effects of a change: "replicaset-controller created 3 Pod objects".
func effects(j journal.Journal, change journal.Entry, masker *secrets.Masker) []string {
	type effectKey struct {
		actor, kind string
		verb        journal.Verb
	}
	var order []effectKey
	first, objects := map[effectKey]journal.Entry{}, map[effectKey]map[apiserver.Ref]bool{}
	isDescendant := map[uint64]bool{change.Sequence: true}
	for entry := range j.Since(change.Sequence) {
		if !isDescendant[entry.Cause] {
			continue
		}
		isDescendant[entry.Sequence] = true
		if !isEffect(entry) || entry.Ref == change.Ref {
			continue
		}
		key := effectKey{entry.Actor, entry.Ref.Kind, entry.Verb}
		if objects[key] == nil {
			order, first[key], objects[key] = append(order, key), entry, map[apiserver.Ref]bool{}
		}
		objects[key][entry.Ref] = true
	}
	var lines []string
	for _, key := range order[:min(len(order), maxEffects)] {
		if n := len(objects[key]); n > 1 {
			lines = append(lines, fmt.Sprintf("%s %s %d %s objects", key.actor, key.verb, n, key.kind))
		} else {
			lines = append(lines, first[key].Masked(masker).String())
		}
	}
	if more := len(order) - maxEffects; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more kinds of change; 'gitopsim timeline' lists them all", more))
	}
	return lines
}

// isEffect reports whether an entry creates or deletes an object, or changes more than its status and metadata.
func isEffect(entry journal.Entry) bool {
	return entry.Verb == journal.Created || entry.Verb == journal.Deleted || slices.ContainsFunc(entry.Fields, func(f journal.Field) bool {
		return !strings.HasPrefix(f.Path, "status") && !strings.HasPrefix(f.Path, "metadata")
	})
}
