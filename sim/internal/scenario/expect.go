package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const maxHistoryEntries = 8

// expectStep lists partial objects. Each must match a live object.
type expectStep []yamlValue

func (e *expectStep) validate() error { return validatePartials(*e) }

func (e *expectStep) play(env stepEnv) error {
	for _, want := range *e {
		ref, found, err := env.find(want)
		switch {
		case err != nil:
			return &Error{Line: want.Line, Err: err}
		case len(found) == 0:
			return errorAt(want.Line, "%s was not found%s", describe(ref, want), env.history(ref))
		case !slices.ContainsFunc(found, func(got any) bool { return matches(want.Data, got) }):
			got := found[closest(want.Data, found)]
			diff := cmp.Diff(diffLines(want.Data), diffLines(project(want.Data, got)))
			return errorAt(want.Line, "%s does not match (-want +got):\n%s%s", describe(ref, want), strings.TrimRight(diff, "\n"), env.history(refOf(got)))
		}
	}
	return nil
}

// holds reports whether every partial object matches. Unlike play, it does not build a failure message.
func (e *expectStep) holds(env stepEnv) bool {
	return !slices.ContainsFunc(*e, func(want yamlValue) bool {
		_, found, _ := env.find(want)
		return !slices.ContainsFunc(found, func(got any) bool { return matches(want.Data, got) })
	})
}

// Expect checks that the named object in the home cluster matches a partial object, which is given as YAML.
func (n Named) Expect(w *world.World, partial string) error {
	ref, resource, err := n.Resolve(w.Home.API.At(w.Store.Published()))
	if err != nil {
		return err
	}
	var want yamlValue
	if _, err := decode([]byte(partial), &want); err != nil {
		return locate("expectation", 0, err)
	}
	content, ok := want.Data.(object)
	if !ok {
		return fmt.Errorf("the expectation %q is not a map of fields", partial)
	}
	identity := unstructured.Unstructured{Object: content}
	identity.SetGroupVersionKind(resource.Kind)
	identity.SetNamespace(ref.Namespace)
	identity.SetName(ref.Name)
	return errors.Unwrap((&expectStep{want}).play(stepEnv{world: w, cluster: w.Home}))
}

// absentStep lists objects that must not exist.
type absentStep []yamlValue

// validate rejects fields that the step would ignore, because the scenario's author expects them to be
// checked.
func (a *absentStep) validate() error {
	if err := validatePartials(*a); err != nil {
		return err
	}
	for _, partial := range *a {
		for _, key := range slices.Sorted(maps.Keys(partial.Data.(object))) {
			if key != "apiVersion" && key != "kind" && key != "metadata" {
				return errorAt(partial.Line, "an absent step selects objects only by name or labels, so it would ignore %q; use a never step to forbid a field value", key)
			}
		}
	}
	return nil
}

func (a *absentStep) play(env stepEnv) error {
	for _, partial := range *a {
		_, found, err := env.find(partial)
		if err != nil {
			return &Error{Line: partial.Line, Err: err}
		}
		if len(found) > 0 {
			ref := refOf(found[0])
			return errorAt(partial.Line, "%s exists%s", ref, env.history(ref))
		}
	}
	return nil
}

func validatePartials(partials []yamlValue) error {
	for _, partial := range partials {
		content, _ := partial.Data.(object)
		identity := unstructured.Unstructured{Object: content}
		if _, ok := content["metadata"].(object); !ok || identity.GetAPIVersion() == "" || identity.GetKind() == "" {
			return errorAt(partial.Line, "an object needs apiVersion, kind and metadata")
		}
		if _, _, err := unstructured.NestedString(content, "metadata", "name"); err != nil {
			return errorAt(partial.Line, "metadata.name must be a string; put it in quotes")
		}
		if _, _, err := unstructured.NestedStringMap(content, "metadata", "labels"); err != nil && identity.GetName() == "" {
			return errorAt(partial.Line, "label values must be strings; put them in quotes")
		}
	}
	return require("a list of objects", len(partials) > 0)
}

// find returns the published objects with the kind, namespace and name of a partial object. If the partial
// object has no name, its labels select the objects.
func (env stepEnv) find(partial yamlValue) (apiserver.Ref, []any, error) {
	return env.findIn(env.cluster.API.At(env.world.Store.Published()), partial)
}

func (env stepEnv) findIn(reader apiserver.Reader, partial yamlValue) (apiserver.Ref, []any, error) {
	identity := &unstructured.Unstructured{Object: partial.Data.(object)}
	ref := apiserver.RefTo(identity)
	resource, served := reader.Resource(identity.GroupVersionKind())
	if !served {
		return ref, nil, nil
	}
	ref.Namespace = namespaceFor(resource, ref.Namespace)
	var stored []apiserver.Object
	if ref.Name == "" {
		stored = reader.Select(ref.GroupKind(), ref.Namespace, labels.SelectorFromSet(identity.GetLabels()))
	} else if live := reader.Get(ref); live != nil {
		stored = append(stored, live)
	}
	var found []any
	for _, live := range stored {
		content, err := reader.Unstructured(live, identity.GetAPIVersion())
		if err != nil {
			return ref, nil, err
		}
		found = append(found, content.Object)
	}
	return ref, found, nil
}

func refOf(content any) apiserver.Ref {
	return apiserver.RefTo(&unstructured.Unstructured{Object: content.(object)})
}

func describe(ref apiserver.Ref, partial yamlValue) string {
	if ref.Name != "" {
		return ref.String()
	}
	identity := unstructured.Unstructured{Object: partial.Data.(object)}
	return fmt.Sprintf("%s{%s}", ref, labels.Set(identity.GetLabels()))
}

// diffLine is a line of YAML. It is a named type so that go-cmp diffs a list of lines item by item, instead
// of printing them as one quoted block.
type diffLine string

func diffLines(value any) []diffLine {
	var all []diffLine
	for l := range strings.Lines(encode(value)) {
		all = append(all, diffLine(strings.TrimSuffix(l, "\n")))
	}
	return all
}

// history returns the latest journal entries for an object, as text to append to a failure message.
func (env stepEnv) history(ref apiserver.Ref) string { return env.historyUntil(ref, env.world.Now()) }

func (env stepEnv) historyUntil(ref apiserver.Ref, end time.Time) string {
	if env.omitHistory {
		return ""
	}
	var entries []string
	for entry := range journal.At(env.world.Store.Published()).Backward() {
		if entry.Ref == ref && entry.Cluster == env.cluster.Name && !entry.Time.After(end) {
			entries = append(entries, fmt.Sprintf("\n  %9s  %s", env.elapsed(entry.Time), entry))
		}
		if len(entries) == maxHistoryEntries {
			break
		}
	}
	if len(entries) == 0 {
		return ""
	}
	slices.Reverse(entries)
	return fmt.Sprintf("\nrecent changes to this object, up to %s:%s", env.elapsed(end), strings.Join(entries, ""))
}

func (env stepEnv) elapsed(at time.Time) string { return at.Sub(env.world.Origin.Start).String() }
