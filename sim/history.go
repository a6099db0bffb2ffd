package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/explain"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/store"
)

// Change is an entry of the journal, which keeps the last 50,000.
type Change struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Cluster  string    `json:"cluster,omitempty"`
	Actor    string    `json:"actor"`
	// Verb is created, updated, deleted, committed, or reported for a Kubernetes Event.
	Verb   string        `json:"verb"`
	Object apiserver.Ref `json:"object"`
	// Cause is the Sequence of the change that this one reacts to, or 0.
	Cause  uint64        `json:"cause,omitempty"`
	Fields []FieldChange `json:"fields,omitempty"`
	// Text says all that in a line.
	Text string `json:"text"`
}

// FieldChange is a field that an update changed. Its values are JSON, cut short
// if long, hidden if a Secret's, and empty where the field is absent.
type FieldChange struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Filter picks changes. Its zero value takes all; names are matched without regard to case.
type Filter struct {
	After     uint64    `json:"after,omitempty"` // a Sequence
	Since     time.Time `json:"since,omitzero"`
	Actor     string    `json:"actor,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	// Last keeps only that many, the newest.
	Last int `json:"last,omitempty"`
}

func (f Filter) takes(entry journal.Entry) bool {
	is := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return is(f.Actor, entry.Actor) && is(f.Kind, entry.Ref.Kind) && is(f.Namespace, entry.Ref.Namespace) && is(f.Name, entry.Ref.Name)
}

// Timeline lists changes, oldest first. The filter's Kind may be any name that kubectl takes.
func (c *Cluster) Timeline(filter Filter) []Change {
	view := c.world.Store.Published()
	if resource, ok := c.world.Home.API.At(view).Resolve(filter.Kind); ok {
		filter.Kind = resource.Kind.Kind
	}
	return timeline(view, filter)
}

// Timeline lists what changed while the scenario ran, oldest first.
func (r Result) Timeline(filter Filter) []Change {
	if r.end == nil {
		return nil
	}
	return timeline(r.end, filter)
}

func timeline(view *store.View, filter Filter) []Change {
	changes := []Change{}
	for entry := range journal.At(view).Backward() {
		if entry.Sequence <= filter.After || entry.Time.Before(filter.Since) || (filter.Last > 0 && len(changes) == filter.Last) {
			break
		}
		if filter.takes(entry) {
			changes = append(changes, changeOf(entry))
		}
	}
	slices.Reverse(changes)
	return changes
}

func changeOf(entry journal.Entry) Change {
	change := Change{
		Sequence: entry.Sequence, Time: entry.Time, Cluster: entry.Cluster, Actor: entry.Actor, Verb: string(entry.Verb),
		Object: entry.Ref, Cause: entry.Cause, Text: entry.String(),
	}
	for _, field := range entry.Fields {
		change.Fields = append(change.Fields, FieldChange(field))
	}
	return change
}

// Question names what [Cluster.Why] is to explain.
type Question struct {
	// Object is an Application's name, or KIND/NAME as kubectl takes it.
	Object string `json:"object"`
	// Namespace may be left out if only one has, or had, such an object.
	Namespace string `json:"namespace,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
}

// Explanation is the story of an object's last real change.
type Explanation struct {
	Object apiserver.Ref `json:"object"`
	// Chain leads from the first cause to that change. Where a long one is cut, there is a Change with Sequence 0.
	Chain []Change `json:"chain"`
	// Dropped says that the first cause is older than the journal.
	Dropped bool `json:"dropped"`
	// Effects is what the change set off.
	Effects []string `json:"effects"`
	// Waiting is what has yet to happen.
	Waiting []string `json:"waiting"`
}

// Why tells who last changed an object, what that set off, and what is being waited for now.
func (c *Cluster) Why(q Question) (answer Explanation, err error) {
	cluster, err := c.world.Cluster(q.Cluster)
	if err != nil {
		return answer, err
	}
	if !strings.Contains(q.Object, "/") {
		q.Object = api.ApplicationKind.String() + "/" + q.Object
	}
	err = c.world.Do(func() error {
		ref, resource, err := scenario.Named{Resource: q.Object, Namespace: q.Namespace}.Resolve(cluster.API.Reader)
		if err != nil {
			return err
		}
		if q.Namespace == "" && resource.Namespaced {
			if ref.Namespace, err = c.namespaceOf(cluster.API.Reader, ref); err != nil {
				return err
			}
		}
		story, found := explain.Why(c.world, cluster, ref)
		if !found {
			return fmt.Errorf("%s %s: %w, now or in the journal; name an Application, or any object as KIND/NAME", ref.Kind, ref.Name, ErrNotFound)
		}
		answer = Explanation{Object: ref, Dropped: story.Dropped, Effects: story.Effects, Waiting: story.Waiting}
		for _, entry := range story.Chain {
			if entry.Sequence == 0 {
				answer.Chain = append(answer.Chain, Change{Text: "…"})
			} else {
				answer.Chain = append(answer.Chain, changeOf(entry))
			}
		}
		return nil
	})
	return answer, err
}

// namespaceOf finds where an object of that kind and name is or, failing that, last was.
func (c *Cluster) namespaceOf(reader apiserver.Reader, ref apiserver.Ref) (string, error) {
	var namespaces []string
	for _, object := range reader.List(ref.GroupKind(), "") {
		if object.GetName() == ref.Name {
			namespaces = append(namespaces, object.GetNamespace())
		}
	}
	if len(namespaces) > 1 {
		return "", fmt.Errorf("there is a %s %s in each of %s; name the namespace", ref.Kind, ref.Name, strings.Join(namespaces, ", "))
	}
	for entry := range c.world.Journal.Backward() {
		if len(namespaces) > 0 {
			break
		}
		if entry.Ref.GroupKind() == ref.GroupKind() && entry.Ref.Name == ref.Name {
			namespaces = append(namespaces, entry.Ref.Namespace)
		}
	}
	return cmp.Or(append(namespaces, ref.Namespace)...), nil
}

// Record returns a scenario file that does all that has been done to this
// cluster, at the same virtual times, and expects the state that it is in now.
func (c *Cluster) Record() ([]byte, error) { return scenario.Recording(c.world) }
