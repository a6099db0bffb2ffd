package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// neverStep lists partial objects that no object may match, from this step until the end of the scenario.
type neverStep []yamlValue

func (n *neverStep) validate() error { return validatePartials(*n) }

func (n *neverStep) play(env stepEnv) error {
	return env.startWatches(*n, func(w *watch) invariant {
		return &neverInvariant{watch: w, similar: lookalikes{}, keys: keySpelling{}}
	})
}

// neverInvariant checks one partial object of a never step.
type neverInvariant struct {
	*watch
	// selectedAny is true once there has been an object that the partial object is about.
	selectedAny bool
	similar     lookalikes
	keys        keySpelling
}

func (n *neverInvariant) start(reader apiserver.Reader) {
	for _, live := range reader.List(n.target.kind.GroupKind(), "") {
		n.observe(reader, apiserver.Change{New: live})
	}
}

func (n *neverInvariant) observe(reader apiserver.Reader, change apiserver.Change) {
	live := change.Latest()
	if !n.target.selects(live) {
		n.similar.observe(n.env, reader, n.target, live, n.want)
		return
	}
	got, err := n.target.content(reader, live)
	if err != nil {
		return // the version is not served, which the schema check reports
	}
	if change.New == nil && live.GetDeletionTimestamp() == nil {
		// An object without finalizers is removed without ever getting a deletionTimestamp.
		_ = unstructured.SetNestedField(got, n.env.world.Loop.Now().UTC().Format(time.RFC3339), "metadata", "deletionTimestamp") // metadata is a map
	}
	n.selectedAny = true
	n.keys.observe("", n.want, got)
	if (matcher{forbidding: true}).matches(n.want, got) {
		n.violate(refOf(got), describeViolation(n.elapsed(), n.want, got))
	}
}

func (n *neverInvariant) finish() error {
	if err := n.similar.mistake(n.env, n.target); err != nil {
		return err
	}
	if forbidsExistence := len(n.want) == 0; !forbidsExistence && !n.selectedAny && !n.env.everExisted(n.target) {
		reader := n.env.reader()
		return errorAt(n.target.Line, "%s never existed, so this `never` step checked nothing%s", n.target.describe(reader), n.target.suggest(reader))
	}
	return n.keys.mistake(n.env, n.target)
}

// describeViolation says what an object looked like when it matched a forbidden partial object. For example:
// "at 8m8s status.availableReplicas was 1, which a `never` step forbids".
func describeViolation(elapsed time.Duration, forbidden, got any) string {
	facts := strings.Join(describeFields("", forbidden, got), " and ")
	if facts == "" {
		facts = "it existed"
	}
	return fmt.Sprintf("at %s %s, which a `never` step forbids", roundElapsed(elapsed), facts)
}

// describeFields gives the actual value of each field that want mentions below path, except for the fields that
// identify the object.
func describeFields(path string, want, got any) []string {
	switch path {
	case "apiVersion", "kind", "metadata.name", "metadata.namespace":
		return nil
	}
	if items, ok := containedItems(want, got); ok {
		want = items
	}
	switch want := want.(type) {
	case object:
		if len(want) == 0 && path != "metadata" && path != "" {
			return []string{path + " was set"}
		}
		actual, _ := got.(object)
		var facts []string
		for _, key := range slices.Sorted(maps.Keys(want)) {
			facts = append(facts, describeFields(joinPath(path, key), want[key], actual[key])...)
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
