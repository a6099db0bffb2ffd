package diagnose

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
)

// This file finds what mutating policies would do to an object's next writes.

const mutationRemedy = "correct or narrow the mutating policy"

// overwrittenFields warns of the fields that git sets, and that an update of the live object would change.
func (r policyReview) overwrittenFields(live, updated apiserver.Object) []state.Problem {
	if updated == nil || updated == live {
		return nil
	}
	before, err := r.API.Unstructured(live, r.object.GetAPIVersion())
	if err != nil {
		return nil
	}
	after, err := r.API.Unstructured(updated, r.object.GetAPIVersion())
	if err != nil {
		return nil
	}
	fields := changedFields("", r.object.Object, before.Object, after.Object)
	if len(fields) == 0 {
		return nil
	}
	return []state.Problem{{
		Rule: state.PolicyWarning, Object: r.object.Ref, Place: r.object.Place, Subject: strings.Join(fields, ", "), Field: fields[0],
		Cause:  fmt.Sprintf("a mutating policy would overwrite %s at the next apply of %s, which then differs from git", state.List(fields), state.ShortName(r.object.Ref)),
		Remedy: "put the policy's value in git, or " + mutationRemedy,
	}}
}

// changedFields returns the paths of the values in a manifest that differ between two versions of its object.
func changedFields(path string, manifest, before, after any) (fields []string) {
	switch given := manifest.(type) {
	case map[string]any:
		old, _ := before.(map[string]any)
		now, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			fields = append(fields, changedFields(strings.TrimPrefix(path+"."+key, "."), given[key], old[key], now[key])...)
		}
	case []any:
		for i, item := range given {
			fields = append(fields, changedFields(fmt.Sprintf("%s[%d]", path, i), item, counterpart(before, item, i), counterpart(after, item, i))...)
		}
	case nil:
	default:
		if !reflect.DeepEqual(before, after) {
			return []string{path}
		}
	}
	return fields
}

// counterpart returns the item of a list that has the same name as a manifest's item, or else the same index.
func counterpart(list, item any, index int) any {
	nameOf := func(item any) string {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return name
	}
	items, _ := list.([]any)
	if name := nameOf(item); name != "" {
		index = slices.IndexFunc(items, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(items) {
		return nil
	}
	return items[index]
}

// brokenPod explains a workload's next pod, if admission makes it invalid or makes it need something that is missing.
func (r policyReview) brokenPod(admitted apiserver.Object, err error) (problems []state.Problem) {
	if slices.ContainsFunc(r.app.Problems, func(p state.Problem) bool { return p.Object == r.object.Ref && !p.Warning }) {
		return nil // the rehearsal has shown what happens to its pods
	}
	p := state.Problem{Object: r.object.Ref, Place: r.object.Place, Remedy: mutationRemedy, Warning: r.object.Idle()}
	name := "the next pod of " + state.ShortName(r.object.Ref)
	if causes, _ := fieldCauses(err); len(causes) > 0 || apierrors.IsInternalError(err) && apiserver.PolicyDenials(err) == nil {
		p.Rule, p.Cause = state.PolicyRefusesPods, name+" would be refused after mutating admission: "+Tidy(err.Error())
		return []state.Problem{p}
	}
	pod, isAdmitted := admitted.(*corev1.Pod)
	if !isAdmitted {
		return nil
	}
	own := assume.PodDependencies(r.object)
	for _, need := range assume.PodDependencies(state.Object{Ref: r.object.Ref, Unstructured: r.object.Unstructured, Pod: &corev1.PodTemplateSpec{Spec: pod.Spec}}) {
		isOwn := slices.ContainsFunc(own, func(other kubelet.ConfigDependency) bool { return other.Ref == need.Ref })
		if isOwn || r.API.Get(need.Ref) != nil {
			continue
		}
		own, p.Rule, p.Reason, p.Subject, p.Verdict = append(own, need), state.MissingDependency, state.ObjectNotFound, need.Ref.String(), ""
		p.Cause = fmt.Sprintf("a mutating policy would make %s need %s, which nothing in git creates", name, need.Ref)
		if assume.Type(need.Ref.Kind) == assume.Secret {
			p.Verdict = report.Unknown // Secrets usually come from outside git
		}
		problems = append(problems, p)
	}
	return problems
}
