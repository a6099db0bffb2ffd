package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/store"
)

// Change is an entry of the journal: the cluster's log of who changed what, and why. It keeps the last 50,000.
type Change struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Cluster  string    `json:"cluster,omitempty"`
	Actor    string    `json:"actor"`
	// Verb is "created", "updated", "deleted", "committed" or, for a Kubernetes Event, "reported".
	Verb   string        `json:"verb"`
	Object apiserver.Ref `json:"object"`
	// Cause is the Sequence of the change that caused this change, or 0.
	Cause  uint64        `json:"cause,omitempty"`
	Fields []FieldChange `json:"fields,omitempty"`
	// Text describes the change in one line.
	Text string `json:"text"`
}

// FieldChange is a field that an update changed. From and To are JSON, or empty if the field is absent. Long
// values are truncated, and a Secret's values are masked.
type FieldChange struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Filter selects changes. The zero value selects all. Names are matched case-insensitively.
type Filter struct {
	After     uint64    `json:"after,omitempty"` // keeps the changes with a greater Sequence
	Since     time.Time `json:"since,omitzero"`
	Actor     string    `json:"actor,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	// Last, if positive, keeps only that many of the newest changes.
	Last int `json:"last,omitempty"`
}

func (f Filter) matches(entry journal.Entry) bool {
	equal := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return equal(f.Actor, entry.Actor) && equal(f.Kind, entry.Ref.Kind) && equal(f.Namespace, entry.Ref.Namespace) && equal(f.Name, entry.Ref.Name)
}

// Timeline lists changes, oldest first. The filter's Kind may be any name that kubectl accepts, such as "deploy".
func (c *Cluster) Timeline(filter Filter) []Change {
	view := c.world.Store.Published()
	if resource, ok := c.world.Home.API.At(view).Resolve(filter.Kind); ok {
		filter.Kind = resource.Kind.Kind
	}
	return timeline(view, c.world.Masker(view), filter)
}

// Timeline lists what changed while the scenario ran, oldest first.
func (r Result) Timeline(filter Filter) []Change {
	if r.end == nil {
		return nil
	}
	return timeline(r.end, r.masker, filter)
}

func timeline(view *store.View, masker *secrets.Masker, filter Filter) []Change {
	changes := []Change{}
	for entry := range journal.At(view).Backward() {
		if entry.Sequence <= filter.After || entry.Time.Before(filter.Since) || (filter.Last > 0 && len(changes) == filter.Last) {
			break
		}
		if filter.matches(entry) {
			changes = append(changes, newChange(entry.Masked(masker)))
		}
	}
	slices.Reverse(changes)
	return changes
}

func newChange(entry journal.Entry) Change {
	change := Change{
		Sequence: entry.Sequence, Time: entry.Time, Cluster: entry.Cluster, Actor: entry.Actor, Verb: string(entry.Verb),
		Object: entry.Ref, Cause: entry.Cause, Text: entry.String(),
	}
	for _, field := range entry.Fields {
		change.Fields = append(change.Fields, FieldChange(field))
	}
	return change
}

// Record returns a scenario file that repeats everything that has been done to this cluster, at the same virtual
// times, and then expects the cluster's current state. Placeholders stand in for the values of Secrets.
func (c *Cluster) Record() ([]byte, error) { return scenario.Recording(c.world, scenario.HideSecrets) }

// RecordWithSecrets is like Record, but the scenario has the real values of Secrets.
func (c *Cluster) RecordWithSecrets() ([]byte, error) {
	return scenario.Recording(c.world, scenario.ShowSecrets)
}
