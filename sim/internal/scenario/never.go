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
type neverStep []yamlValue

func (n *neverStep) validate() error { return validatePartials(*n) }

func (n *neverStep) play(env stepEnv) error {
	return env.world.Loop.Do(func() {
		check := func(forbidden yamlValue) {
			_, found, _ := env.findIn(env.cluster.API.Reader, forbidden)
			for _, got := range found {
				if env.neverChecks.first == nil && matches(forbidden.Data, got) {
					elapsed := env.world.Loop.Now().Sub(env.world.Origin.Start)
					env.neverChecks.first = errorAt(forbidden.Line, "%s: %s", refOf(got), describeViolation(elapsed, forbidden.Data, got))
					env.neverChecks.explain = func() string { return env.historyUntil(refOf(got), env.neverChecks.at) }
					env.neverChecks.at = env.world.Loop.Now()
				}
			}
		}
		for _, forbidden := range *n {
			check(forbidden)
			kind := (&unstructured.Unstructured{Object: forbidden.Data.(object)}).GroupVersionKind().GroupKind()
			env.neverChecks.stops = append(env.neverChecks.stops, env.world.WatchEveryWrite(func(c *world.Cluster, change apiserver.Change) {
				if c == env.cluster && change.Ref.GroupKind() == kind {
					check(forbidden)
				}
			}))
		}
	})
}

// neverChecks is the state of a scenario's never steps. The world lock guards it.
type neverChecks struct {
	stops   []func()
	first   *Error
	at      time.Time
	explain func() string
}

// violation returns an error for the first violation of a never step, or nil if there has been none.
func (n *neverChecks) violation(w *world.World) (err error) {
	if len(n.stops) == 0 {
		return nil
	}
	return w.Do(func() error {
		if n.first == nil {
			return nil
		}
		return errorAt(n.first.Line, "%w%s", n.first.Err, n.explain())
	})
}

func (n *neverChecks) stopWatching(w *world.World) {
	for _, stop := range n.stops {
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
