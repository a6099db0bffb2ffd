package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// limitation says why a background rule cannot be evaluated for an operation on a trigger, or is "". The rule runs
// later, from the stored trigger, when the rest of the request is gone.
func (r *Rule) limitation(operation admission.Operation, subresource string) string {
	switch {
	case subresource != "":
		return "it runs in the background for a subresource, which is not modelled"
	case operation == admission.Delete:
		return "it runs in the background for a deletion, which is not modelled"
	case slices.ContainsFunc(allFilters(r.Rule), namesUsers) || readsUser(r.text):
		return "it runs in the background and depends on the user, which is not modelled"
	case operation == admission.Update && r.mentions("request.oldObject"):
		return "it runs in the background and reads request.oldObject, which is not modelled"
	}
	return ""
}

// preview finds out during admission whether a background rule will be evaluated.
func (r *Rule) preview(w *Write) verdict.Verdict {
	namesDeletion := r.mentions(string(admission.Delete))
	if w.GetOperation() == admission.Delete && !namesDeletion {
		return verdict.Verdict{}
	}
	v := r.run(w, func(e evaluation) verdict.Verdict {
		if reason := r.limitation(w.GetOperation(), w.GetSubresource()); reason != "" {
			e.Budget.Stop(reason)
		}
		_, v := e.background()
		return v
	})
	if v.Status != verdict.NotEvaluated {
		return verdict.Verdict{}
	}
	return v
}

// Desired evaluates a background rule for a trigger. It returns the objects that a generate rule makes, or the targets
// that a mutate rule changes, as they should be. If the rule fails for some targets, it still returns the others.
func (r *Rule) Desired(w *Write) (objects []*unstructured.Unstructured, v verdict.Verdict) {
	if !r.Matches(w) {
		return nil, v
	}
	v = r.run(w, func(e evaluation) (v verdict.Verdict) {
		if reason := r.limitation(w.GetOperation(), ""); reason != "" {
			e.Budget.Stop(reason)
		}
		objects, v = e.background()
		return v
	})
	return objects, v
}

func (e evaluation) background() ([]*unstructured.Unstructured, verdict.Verdict) {
	evaluate, context := e.mutateTargets, "failed to mutate existing resources"
	if e.rule.Generate != nil {
		evaluate, context = e.generate, "failed to generate resources"
	}
	contents, err := evaluate()
	var objects []*unstructured.Unstructured
	for _, content := range contents {
		objects = append(objects, &unstructured.Unstructured{Object: content})
	}
	if err != nil {
		return objects, verdict.Errored(context, err)
	}
	return objects, verdict.Passed
}

// Templates returns the templates of a generate rule, with their variables not filled in.
func (r *Rule) Templates() []api.Template {
	if r.Generate == nil {
		return nil
	}
	if len(r.Generate.ForEach) == 0 {
		return []api.Template{r.Generate.Template}
	}
	var templates []api.Template
	for _, loop := range r.Generate.ForEach {
		templates = append(templates, loop.Template)
	}
	return templates
}

// KindsOf returns the served kinds of the objects that a template makes.
func KindsOf(template api.Template, cluster policy.Cluster) []schema.GroupVersionKind {
	if len(template.CloneList.Kinds) > 0 {
		return ServedKinds(template.CloneList.Kinds, cluster)
	}
	return []schema.GroupVersionKind{schema.FromAPIVersionAndKind(template.APIVersion, template.Kind)}
}

// ServedKinds returns the kinds that entries such as "v1/Secret" select, each in one version.
func ServedKinds(entries []string, cluster policy.Cluster) (kinds []schema.GroupVersionKind) {
	selectors := parseKinds(entries)
	for _, resource := range cluster.Resources() {
		isListed := slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.GroupKind() == resource.Kind.GroupKind() })
		if !isListed && selectsKind(selectors, resource.Kind, "") {
			kinds = append(kinds, resource.Kind)
		}
	}
	return kinds
}

// TriggerKinds returns the served kinds that the rule matches.
func (r *Rule) TriggerKinds(cluster policy.Cluster) []schema.GroupVersionKind {
	var entries []string
	for _, f := range r.match.filters {
		entries = append(entries, f.Resources.Kinds...)
	}
	return ServedKinds(entries, cluster)
}

func (e evaluation) generate() (objects []map[string]any, err error) {
	if len(e.rule.Generate.ForEach) == 0 {
		return e.instantiate(e.rule.Generate.Template)
	}
	for _, loop := range e.rule.Generate.ForEach {
		elements, err := e.elements(loop.List)
		if err != nil {
			return nil, fmt.Errorf("failed to evaluate list %s: %w", loop.List, err)
		}
		for _, item := range elements {
			inner, applies, err := e.withElement(item).enter(loop.Context, loop.Preconditions)
			var made []map[string]any
			if applies && item.value != nil {
				made, err = inner.instantiate(loop.Template)
			}
			if err != nil {
				return nil, err
			}
			objects = append(objects, made...)
		}
	}
	return objects, nil
}

func (e evaluation) instantiate(template api.Template) (objects []map[string]any, err error) {
	if template, err = substitute(e, template); err != nil {
		return nil, fmt.Errorf("variable substitution failed: %w", err)
	}
	if template.Clones() {
		return e.clones(template)
	}
	data, _ := template.Data.(map[string]any)
	object := &unstructured.Unstructured{Object: data}
	object.SetAPIVersion(template.APIVersion)
	object.SetKind(template.Kind)
	object.SetNamespace(template.Namespace)
	object.SetName(template.Name)
	return append(objects, object.Object), nil
}

// clones returns copies of a template's sources. A source that does not exist has no copy.
func (e evaluation) clones(template api.Template) (objects []map[string]any, err error) {
	for _, kind := range KindsOf(template, e.write.Cluster) {
		sources, err := e.find(kind, cmp.Or(template.Clone.Namespace, template.CloneList.Namespace), template.Clone.Name, template.CloneList.Selector)
		if err != nil {
			return nil, err
		}
		for _, content := range sources {
			source := &unstructured.Unstructured{Object: content}
			name := cmp.Or(template.Name, source.GetName())
			if name == source.GetName() && template.Namespace == source.GetNamespace() {
				continue
			}
			copied := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
			delete(copied.Object, "metadata")
			delete(copied.Object, "status")
			copied.SetNamespace(template.Namespace)
			copied.SetName(name)
			copied.SetLabels(source.GetLabels())
			copied.SetAnnotations(source.GetAnnotations())
			objects = append(objects, copied.Object)
		}
	}
	return objects, nil
}

// find returns the objects of a kind that have a namespace, a name and labels. The first two may be empty, or have wildcards.
func (e evaluation) find(kind schema.GroupVersionKind, namespace, name string, selector *metav1.LabelSelector) (found []map[string]any, err error) {
	labels, within := compileSelector(selector), namespace
	if wildcard.Has(namespace) {
		within = ""
	}
	for _, object := range e.write.Cluster.List(kind.GroupKind(), within) {
		e.Budget.Spend(1)
		if wildcard.Match(cmp.Or(namespace, "*"), object.GetNamespace()) && wildcard.Match(cmp.Or(name, "*"), object.GetName()) && labels.matches(object.GetLabels()) {
			content, err := e.reader().Get(kind, object.GetNamespace(), object.GetName())
			if err != nil {
				return nil, err
			}
			found = append(found, content)
		}
	}
	return found, nil
}

// mutateTargets goes on after a target for which the rule fails, and returns the first such failure with the others' results.
func (e evaluation) mutateTargets() (patched []map[string]any, failure error) {
	for _, target := range e.rule.Mutate.Targets {
		reference, err := substitute(e, api.Target{ObjectReference: target.ObjectReference, Selector: target.Selector})
		if err != nil {
			return nil, fmt.Errorf("variable substitution failed: %w", err)
		}
		for _, kind := range ServedKinds([]string{strings.TrimPrefix(reference.APIVersion+"/"+reference.Kind, "/")}, e.write.Cluster) {
			objects, err := e.find(kind, cmp.Or(e.rule.Policy.Ref.Namespace, reference.Namespace), reference.Name, reference.Selector)
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				changed, err := e.mutateTarget(target, object)
				if failure = cmp.Or(failure, err); changed != nil {
					patched = append(patched, changed)
				}
			}
		}
	}
	return patched, failure
}

// mutateTarget returns an object as the rule changes it, or nil if the rule does not.
func (e evaluation) mutateTarget(target api.Target, object map[string]any) (map[string]any, error) {
	e.Scope = e.With("target", jmespath.WithFloats(object))
	e, applies, err := e.enter(target.Context, target.Preconditions)
	if !applies {
		return nil, err
	}
	patched, v := e.mutate(object)
	if v.Status == verdict.Error {
		return nil, errors.New(v.Message)
	}
	return patched, nil
}
