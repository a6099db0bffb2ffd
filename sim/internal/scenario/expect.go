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

const historyShown = 8

// expectStep lists partial objects. Each must match a live object.
type Expect []Value

func (e *Expect) check() error { return checkPartials(*e) }

func (e *Expect) play(t target) error {
	for _, want := range *e {
		ref, found, err := t.find(want)
		switch {
		case err != nil:
			return &Error{Line: want.Line, Err: err}
		case len(found) == 0:
			return errorAt(want.Line, "%s was not found%s", describe(ref, want), t.history(ref))
		case !slices.ContainsFunc(found, func(got any) bool { return matches(want.Data, got) }):
			got := found[closest(want.Data, found)]
			diff := cmp.Diff(lines(want.Data), lines(project(want.Data, got)))
			return errorAt(want.Line, "%s does not match (-want +got):\n%s%s", describe(ref, want), strings.TrimRight(diff, "\n"), t.history(refOf(got)))
		}
	}
	return nil
}

// holds reports whether every partial object matches. Unlike play, it does not build a failure message.
func (e *Expect) hold(t target) bool {
	return !slices.ContainsFunc(*e, func(want Value) bool {
		_, found, _ := t.find(want)
		return !slices.ContainsFunc(found, func(got any) bool { return matches(want.Data, got) })
	})
}

// Expect checks that the named object in the home cluster matches a partial object, which is given as YAML.
func (n Named) Expect(w *world.World, partial string) error {
	ref, resource, err := n.Resolve(w.Home.API.At(w.Store.Published()))
	if err != nil {
		return err
	}
	var want Value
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
	return errors.Unwrap((&Expect{want}).play(target{world: w, cluster: w.Home}))
}

// absentStep lists objects that must not exist.
type Absent []Value

// validate rejects fields that the step would ignore, because the scenario's author expects them to be
// checked.
func (a *Absent) check() error {
	if err := checkPartials(*a); err != nil {
		return err
	}
	for _, unwanted := range *a {
		for _, key := range slices.Sorted(maps.Keys(unwanted.Data.(object))) {
			if key != "apiVersion" && key != "kind" && key != "metadata" {
				return errorAt(unwanted.Line, "an absent step selects objects only by name or labels, so it would ignore %q; use a never step to forbid a field value", key)
			}
		}
	}
	return nil
}

func (a *Absent) play(t target) error {
	for _, unwanted := range *a {
		_, found, err := t.find(unwanted)
		if err != nil {
			return &Error{Line: unwanted.Line, Err: err}
		}
		if len(found) > 0 {
			ref := refOf(found[0])
			return errorAt(unwanted.Line, "%s exists%s", ref, t.history(ref))
		}
	}
	return nil
}

func checkPartials(partials []Value) error {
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
	return need("a list of objects", len(partials) > 0)
}

// find returns the published objects with the kind, namespace and name of a partial object. If the partial
// object has no name, its labels select the objects.
func (t target) find(partial Value) (apiserver.Ref, []any, error) {
	return t.findIn(t.cluster.API.At(t.world.Store.Published()), partial)
}

func (t target) findIn(reader apiserver.Reader, partial Value) (apiserver.Ref, []any, error) {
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

func describe(ref apiserver.Ref, partial Value) string {
	if ref.Name != "" {
		return ref.String()
	}
	identity := unstructured.Unstructured{Object: partial.Data.(object)}
	return fmt.Sprintf("%s{%s}", ref, labels.Set(identity.GetLabels()))
}

// diffLine is a line of YAML. It is a named type so that go-cmp diffs a list of lines item by item, instead
// of printing them as one quoted block.
type line string

func lines(value any) []line {
	var all []line
	for l := range strings.Lines(encode(value)) {
		all = append(all, line(strings.TrimSuffix(l, "\n")))
	}
	return all
}

// history returns the latest journal entries for an object, as text to append to a failure message.
func (t target) history(ref apiserver.Ref) string { return t.historyUntil(ref, t.world.Now()) }

func (t target) historyUntil(ref apiserver.Ref, end time.Time) string {
	if t.terse {
		return ""
	}
	var told []string
	for entry := range journal.At(t.world.Store.Published()).Backward() {
		if entry.Ref == ref && entry.Cluster == t.cluster.Name && !entry.Time.After(end) {
			told = append(told, fmt.Sprintf("\n  %9s  %s", t.elapsed(entry.Time), entry))
		}
		if len(told) == historyShown {
			break
		}
	}
	if len(told) == 0 {
		return ""
	}
	slices.Reverse(told)
	return fmt.Sprintf("\nrecent changes to this object, up to %s:%s", t.elapsed(end), strings.Join(told, ""))
}

func (t target) elapsed(at time.Time) string { return at.Sub(t.world.Origin.Start).String() }
