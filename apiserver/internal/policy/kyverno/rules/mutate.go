package rules

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/patch"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// mutate applies the rule to the write's object. The verdict is Pass only if the object changes.
func (r *Rule) mutate(w *Write) verdict.Verdict {
	var patched map[string]any
	v := r.run(w, func(e evaluation) (v verdict.Verdict) {
		patched, v = e.mutate(w.Current())
		return v
	})
	if v.Status == verdict.Pass { // such a verdict is never reused, so patched is set
		w.SetObject(patched)
		v.Message = "mutated " + w.kind.Kind + "/" + w.metadata.GetName()
		if namespace := w.metadata.GetNamespace(); namespace != "" {
			v.Message += " in namespace " + namespace
		}
	}
	return v
}

func (e evaluation) mutate(object map[string]any) (map[string]any, verdict.Verdict) {
	patched, err := e.patch(e.rule.Mutate.Patch, object)
	switch {
	case err != nil:
		return nil, verdict.Verdict{Status: verdict.Error, Message: err.Error()}
	case reflect.DeepEqual(patched, object):
		return nil, verdict.Verdict{}
	}
	e.Reads.MarkNotReusable()
	return patched, verdict.Passed
}

func (e evaluation) patch(p api.Patch, object map[string]any) (patched map[string]any, err error) {
	if len(p.ForEach) > 0 {
		return e.patchInLoops(p.ForEach, object)
	}
	var overlay any
	var operations string
	if p.PatchStrategicMerge != nil {
		overlay, err = e.SubstituteAt(p.PatchStrategicMerge, []string{"mutate", "patchStrategicMerge"})
	} else {
		operations, err = e.SubstituteText(p.PatchesJSON6902)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("variable substitution failed: %w", err)
	case overlay != nil:
		patched, err = patch.StrategicMerge(object, overlay, e.Budget, e.Reads)
	default:
		e.Reads.MarkNotReusable()
		patched, err = patch.JSON6902(object, operations, e.Budget)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to patch resource: %w", err)
	}
	return patched, nil
}

// patchInLoops runs each foreach on the last one's result, which is also what its request.object is.
func (e evaluation) patchInLoops(loops []api.ForEachMutation, object map[string]any) (map[string]any, error) {
	for i, loop := range loops {
		if i > 0 && e.rule.Phase == Mutating {
			e.Scope = e.With("request", withKey(e.write.requestVariable(e.rule, e.Reads), "object", jmespath.WithFloats(object))).From(e.Reads.Request())
		}
		elements, err := e.elements(loop.List)
		if err != nil {
			return nil, fmt.Errorf("failed to evaluate list %s: %w", loop.List, err)
		}
		if object, err = e.patchElements(loop, elements, object); err != nil {
			return nil, fmt.Errorf("failed to mutate elements: %w", err)
		}
	}
	return object, nil
}

func (e evaluation) patchElements(loop api.ForEachMutation, elements []element, object map[string]any) (map[string]any, error) {
	order := slices.All(elements)
	if loop.Order == "Descending" || loop.Order == "" && loop.PatchStrategicMerge != nil {
		order = slices.Backward(elements) // a merge puts new items first
	}
	for _, item := range order {
		if item.value == nil {
			continue
		}
		inner, applies, err := e.withElement(item).enter(loop.Context, loop.Preconditions)
		if err != nil {
			return nil, fmt.Errorf("failed to evaluate mutate.foreach[%d].preconditions: %w", item.index, err)
		}
		if applies {
			if object, err = inner.patch(loop.Patch, object); err != nil {
				return nil, err
			}
		}
	}
	return object, nil
}
