package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// neverStep lists partial objects that no object may match, from this step until the end of the scenario.
type Never []Value

func (n *Never) check() error { return checkPartials(*n) }

func (n *Never) play(t target) error {
	return t.world.Loop.Do(func() {
		look := func(forbidden Value) {
			_, found, _ := t.findIn(t.cluster.API.Reader, forbidden)
			for _, got := range found {
				if t.guards.first == nil && matches(forbidden.Data, got) {
					elapsed := t.world.Loop.Now().Sub(t.world.Origin.Start)
					t.guards.first = errorAt(forbidden.Line, "%s: %s", refOf(got), describeViolation(elapsed, forbidden.Data, got))
					t.guards.explain = func() string { return t.historyUntil(refOf(got), t.guards.at) }
					t.guards.at = t.world.Loop.Now()
				}
			}
		}
		for _, forbidden := range *n {
			look(forbidden)
			kind := (&unstructured.Unstructured{Object: forbidden.Data.(object)}).GroupVersionKind().GroupKind()
			t.guards.stops = append(t.guards.stops, t.world.WatchClosely(func(c *world.Cluster, change apiserver.Change) {
				if c == t.cluster && change.Ref.GroupKind() == kind {
					look(forbidden)
				}
			}))
		}
	})
}

// neverChecks is the state of a scenario's never steps. The world lock guards it.
type guards struct {
	stops   []func()
	first   *Error
	at      time.Time
	explain func() string
}

// violation returns an error for the first violation of a never step, or nil if there has been none.
func (g *guards) breach(w *world.World) (err error) {
	if len(g.stops) == 0 {
		return nil
	}
	return w.Do(func() error {
		if g.first == nil {
			return nil
		}
		return errorAt(g.first.Line, "%w%s", g.first.Err, g.explain())
	})
}

func (g *guards) dismiss(w *world.World) {
	for _, stop := range g.stops {
		_ = w.Loop.Do(stop) // it makes no writes, so there is no error to report
	}
}

// describeViolation says what an object looked like when it matched a forbidden partial object. For example:
// "at 8m8s status.availableReplicas was 1, which a `never` step forbids".
func describeViolation(elapsed time.Duration, forbidden, got any) string {
	if elapsed > time.Minute {
		elapsed = elapsed.Truncate(time.Second)
	}
	facts := strings.Join(describeFields("", forbidden, got), " and ")
	if facts == "" {
		facts = "it existed"
	}
	return fmt.Sprintf("at %s %s, which a `never` step forbids", elapsed, facts)
}

// describeFields gives the actual value of each field that want mentions below path, except for the fields that
// identify the object.
func describeFields(path string, want, got any) []string {
	switch path {
	case "apiVersion", "kind", "metadata.name", "metadata.namespace":
		return nil
	}
	switch want := want.(type) {
	case object:
		if len(want) == 0 && path != "metadata" {
			return []string{path + " was set"}
		}
		actual, _ := got.(object)
		var facts []string
		for _, key := range slices.Sorted(maps.Keys(want)) {
			facts = append(facts, describeFields(strings.TrimPrefix(path+"."+key, "."), want[key], actual[key])...)
		}
		return facts
	case []any:
		// The actual items can be large, so this shows the partial ones.
		return []string{path + " matched " + compactJSON(want)}
	}
	if got == nil {
		return []string{path + " was not set"}
	}
	return []string{path + " was " + compactJSON(got)}
}

func compactJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it cannot fail, because the value matched an object's JSON
	return strings.TrimSpace(text.String())
}
