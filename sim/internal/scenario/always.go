package scenario

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// alwaysStep lists partial objects. Each must match a live object at every instant, from this step until the end
// of the scenario. So an object that it names is never deleted, and is still the same object at the end.
type alwaysStep []yamlValue

func (a *alwaysStep) validate() error { return validatePartials(*a) }

func (a *alwaysStep) play(env stepEnv) error {
	return env.startWatches(*a, func(w *watch) invariant { return &alwaysInvariant{watch: w, keys: keySpelling{}} })
}

// alwaysInvariant checks one partial object of an always step.
type alwaysInvariant struct {
	*watch
	hasHeld bool
	keys    keySpelling
}

func (a *alwaysInvariant) start(reader apiserver.Reader) { a.check(reader, nil) }

func (a *alwaysInvariant) observe(reader apiserver.Reader, change apiserver.Change) {
	if a.target.selects(change.Latest()) || change.Old != nil && a.target.selects(change.Old) {
		a.check(reader, &change)
	}
}

// check looks for an object that matches. The change is nil when the step starts.
func (a *alwaysInvariant) check(reader apiserver.Reader, change *apiserver.Change) {
	found, _ := a.target.find(reader) // an object that cannot be read does not match
	// An object that waits for its finalizers is already lost, unless the step is about that very state.
	if _, aboutDeletion, _ := unstructured.NestedFieldNoCopy(a.want, "metadata", "deletionTimestamp"); !aboutDeletion {
		found = slices.DeleteFunc(found, isTerminating)
	}
	if i := slices.IndexFunc(found, func(got any) bool { return matches(a.want, got) }); i >= 0 {
		a.hasHeld = true
		a.keys.observe("", a.want, found[i])
		return
	}
	// Faults may delay the state that the step starts from.
	if a.env.session.underFaults && !a.hasHeld {
		return
	}
	at := roundElapsed(a.elapsed())
	switch {
	case change != nil && (change.New == nil || change.New.GetDeletionTimestamp() != nil && change.Old.GetDeletionTimestamp() == nil):
		a.violate(change.Ref, fmt.Sprintf("at %s it was deleted, which an `always` step forbids", at))
	case len(found) == 0:
		a.violate(a.target.ref(reader), fmt.Sprintf("at %s it did not exist, which an `always` step forbids%s", at, a.target.suggest(reader)))
	default:
		got := found[closest(a.want, found)]
		a.violate(refOf(got), fmt.Sprintf("at %s it did not match an `always` step:%s", at, describeMismatches(a.want, got)))
	}
}

func (a *alwaysInvariant) finish() error { return a.keys.mistake(a.env, a.target) }

func isTerminating(content any) bool {
	return (&unstructured.Unstructured{Object: content.(object)}).GetDeletionTimestamp() != nil
}
