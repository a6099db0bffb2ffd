package celpolicy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
)

// autogen adds copies of a policy for pods, which apply to the pod templates of their controllers.
func (p *Policy) autogen() {
	if !p.isOnlyForPods() {
		return
	}
	chosen := p.spec.Autogen.PodControllers.Controllers
	rule := func(group string, resources ...string) registration.NamedRuleWithOperations {
		copied := p.spec.MatchConstraints.ResourceRules[0]
		copied.APIGroups = []string{group}
		copied.Resources = slices.DeleteFunc(resources, func(resource string) bool { return chosen != nil && !slices.Contains(chosen, resource) })
		return copied
	}
	type rules = []registration.NamedRuleWithOperations
	p.addVariant(rules{rule("apps", "daemonsets", "deployments", "replicasets", "statefulsets"), rule("batch", "jobs")}, []string{"spec", "template"})
	p.addVariant(rules{rule("batch", "cronjobs")}, []string{"spec", "jobTemplate", "spec", "template"})
}

func (p *Policy) isOnlyForPods() bool {
	constraints := p.spec.MatchConstraints
	if len(constraints.ResourceRules) != 1 || len(constraints.ExcludeResourceRules) > 0 || !p.objects.Empty() {
		return false
	}
	rule := constraints.ResourceRules[0]
	return len(rule.ResourceNames) == 0 && slices.Equal(rule.APIGroups, []string{""}) &&
		slices.Equal(rule.APIVersions, []string{"v1"}) && slices.Equal(rule.Resources, []string{"pods"})
}

// specUnder returns the spec with its expressions reading the pod template at a path, where they read the pod.
func (p *Policy) specUnder(template []string) spec {
	if template == nil {
		return p.spec
	}
	if !p.Mutates() {
		const namespace = "metadata.namespace" // a template has none
		return moved(p.spec, template, map[string]bool{namespace: false, "metadata": true, "spec": true})
	}
	// Kyverno leaves the variables and the JSON patches of a MutatingPolicy as they are.
	copied := moved(p.spec, template, map[string]bool{"metadata.labels": true, "metadata.annotations": true, "spec": true})
	copied.Variables = p.spec.Variables
	for i := range copied.Mutations {
		copied.Mutations[i].JSONPatch = p.spec.Mutations[i].JSONPatch
	}
	return copied
}

// moved replaces, as text, the paths of the object for which isMoved is true. The longest path that matches decides.
func moved(source spec, template []string, isMoved map[string]bool) (copied spec) {
	var pairs []string
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(isMoved))) {
		target := path
		if isMoved[path] {
			target = strings.Join(template, ".") + "." + path
		}
		pairs = append(pairs, "object."+path, "object."+target, "oldObject."+path, "oldObject."+target)
	}
	text, _ := json.Marshal(source) // it was decoded from JSON, and the replacements keep it valid
	_ = json.Unmarshal([]byte(strings.NewReplacer(pairs...).Replace(string(text))), &copied)
	return copied
}
