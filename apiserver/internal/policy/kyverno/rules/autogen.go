package rules

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
)

const (
	autogenAnnotation = "pod-policies.kyverno.io/autogen-controllers"
	maxRuleName       = 63
)

// controllerGroup is a set of pod controllers that have their pod template at the same path.
type controllerGroup struct {
	prefix   string // of the names of their rules
	kinds    []string
	template []string
}

var controllerGroups = []controllerGroup{
	{"autogen-", []string{"apps/v1/DaemonSet", "apps/v1/Deployment", "batch/v1/Job", "apps/v1/ReplicaSet", "v1/ReplicationController", "apps/v1/StatefulSet"}, []string{"spec", "template"}},
	{"autogen-cronjob-", []string{"batch/v1/CronJob"}, []string{"spec", "jobTemplate", "spec", "template"}},
}

// autogenGroups returns the controllers that get copies of a policy's rules for pods.
func autogenGroups(rules []api.Rule, annotations map[string]string) (groups []controllerGroup) {
	if slices.ContainsFunc(rules, preventsAutogen) || !slices.ContainsFunc(rules, namesPlainWorkload) {
		return nil
	}
	chosen, isNarrowed := annotations[autogenAnnotation]
	for _, group := range controllerGroups {
		group.kinds = slices.DeleteFunc(slices.Clone(group.kinds), func(kind string) bool {
			return isNarrowed && !slices.Contains(strings.Split(chosen, ","), parseKind(kind).kind)
		})
		if len(group.kinds) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// preventsAutogen reports whether a rule keeps its whole policy from being copied, because a copy would mean
// something else.
func preventsAutogen(rule api.Rule) bool {
	if rule.Generate != nil || rule.Mutate != nil && hasJSONPatch(rule.Mutate.Patch) {
		return true
	}
	return slices.ContainsFunc(allFilters(rule), func(f api.Filter) bool {
		r := f.Resources
		return r.Name != "" || len(r.Names) > 0 || r.Selector != nil || r.Annotations != nil || len(r.Kinds) > 1 && namesPod(f)
	})
}

// namesPlainWorkload reports whether a rule names Pod or a pod controller without a version. Kyverno looks no further,
// so a policy for v1/Pod alone gets no copies.
func namesPlainWorkload(rule api.Rule) bool {
	return slices.ContainsFunc(allFilters(rule), func(f api.Filter) bool {
		return slices.ContainsFunc(f.Resources.Kinds, func(kind string) bool {
			return slices.Contains(strings.Fields("Pod DaemonSet Deployment Job StatefulSet ReplicaSet ReplicationController CronJob"), kind)
		})
	})
}

func hasJSONPatch(patch api.Patch) bool {
	return patch.PatchesJSON6902 != "" || slices.ContainsFunc(patch.ForEach, func(loop api.ForEachMutation) bool { return hasJSONPatch(loop.Patch) })
}

func allFilters(rule api.Rule) []api.Filter {
	return slices.Concat(filtersOf(rule.Match), filtersOf(rule.Exclude))
}

func namesPod(f api.Filter) bool {
	return slices.ContainsFunc(parseKinds(f.Resources.Kinds), func(s kindSelector) bool { return s.kind == "Pod" })
}

// copyRule returns a rule for pods as it applies to the group's controllers.
func (g controllerGroup) copyRule(rule api.Rule) (copied api.Rule, ok bool) {
	excluded := filtersOf(rule.Exclude)
	excludesOtherKinds := slices.ContainsFunc(excluded, func(f api.Filter) bool { return len(f.Resources.Kinds) > 0 }) && !slices.ContainsFunc(excluded, namesPod)
	if !slices.ContainsFunc(filtersOf(rule.Match), namesPod) || excludesOtherKinds || strings.HasPrefix(rule.Name, "autogen-") ||
		rule.Mutate != nil && len(rule.Mutate.Targets) > 0 {
		return copied, false
	}
	text, _ := json.Marshal(rule) // it was decoded from JSON
	if err := api.Decode(json.RawMessage(g.replacer(rule).Replace(string(text))), &copied); err != nil {
		return copied, false
	}
	copied.Name = g.prefix + rule.Name
	copied.Name = copied.Name[:min(len(copied.Name), maxRuleName)]
	g.replaceKinds(&copied.Match)
	g.replaceKinds(&copied.Exclude)
	if copied.Mutate != nil {
		g.nestPatch(&copied.Mutate.Patch)
	}
	if v := copied.Validate; v != nil {
		v.Pattern = g.nest(v.Pattern)
		alternatives, _ := v.AnyPattern.([]any)
		for i := range alternatives {
			alternatives[i] = g.nest(alternatives[i])
		}
	}
	return copied, true
}

// replacer makes expressions read the pod template where they read the pod.
func (g controllerGroup) replacer(rule api.Rule) *strings.Replacer {
	prefix := "request."
	if rule.Validate != nil && rule.Validate.CEL != nil {
		prefix = ""
	}
	var pairs []string
	for _, object := range []string{prefix + "object.", prefix + "oldObject."} {
		for _, part := range []string{"spec", "metadata"} {
			pairs = append(pairs, object+part, object+strings.Join(g.template, ".")+"."+part)
		}
	}
	return strings.NewReplacer(pairs...)
}

func (g controllerGroup) replaceKinds(match *api.Match) {
	if namesPod(match.Filter) {
		match.Resources.Kinds = g.kinds
	}
	for _, filters := range [][]api.Filter{match.Any, match.All} {
		for i := range filters {
			if namesPod(filters[i]) {
				filters[i].Resources.Kinds = g.kinds
			}
		}
	}
}

func (g controllerGroup) nestPatch(patch *api.Patch) {
	patch.PatchStrategicMerge = g.nest(patch.PatchStrategicMerge)
	for i := range patch.ForEach {
		g.nestPatch(&patch.ForEach[i].Patch)
	}
}

// nest moves a pattern or a patch for a pod under the pod template.
func (g controllerGroup) nest(value any) any {
	if value == nil {
		return nil
	}
	for _, key := range slices.Backward(g.template) {
		value = map[string]any{key: value}
	}
	return value
}
