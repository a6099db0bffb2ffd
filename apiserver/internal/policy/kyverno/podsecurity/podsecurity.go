// Package podsecurity evaluates Kyverno's podSecurity rules with Kubernetes' own checks.
//
// Those checks say whether a pod passes, but not which fields are at fault, which Kyverno's exclusions and messages
// need. So when a check fails, it is run again on small pods that each have one of the pod's restricted fields.
package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	standards "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// Violation is a check that a pod fails.
type Violation struct {
	Reason string
	Fields []Field
}

// Field is a field that has a forbidden value, or lacks a required one.
type Field struct {
	// Path is the path in the pod, such as spec.containers[0].securityContext.privileged.
	Path string

	values   []string // nil for a field that is required, or forbidden whatever its value
	isList   bool
	required bool
	image    string // of the container that has the field; empty for a field of the pod
}

var checks = sync.OnceValue(policy.DefaultChecks)

// Evaluate returns the checks that a pod or a pod template fails, apart from what the exclusions allow.
func Evaluate(rule api.PodSecurity, pod map[string]any, b *budget.Budget) ([]Violation, error) {
	version, err := standards.ParseVersion(cmp.Or(rule.Version, "latest"))
	if err != nil {
		return nil, fmt.Errorf("failed to parse pod security api version: %w", err)
	}
	typed, err := decode(pod)
	if err != nil {
		return nil, err
	}
	var violations []Violation
	for _, check := range checks() {
		if !includes(rule, check) {
			continue
		}
		run := forVersion(check, version)
		result := run(&typed.ObjectMeta, &typed.Spec)
		if result.Allowed {
			continue
		}
		c := controlOf(check.ID)
		fields := c.faults(pod, func(probe map[string]any) bool {
			b.SpendValue(probe)
			typed, err := decode(probe)
			return err == nil && !run(&typed.ObjectMeta, &typed.Spec).Allowed
		})
		if remaining, excluded := c.exclude(fields, rule.Exclude); !excluded {
			violations = append(violations, Violation{Reason: result.ForbiddenReason, Fields: remaining})
		}
	}
	return violations, nil
}

// Allows reports whether a pod passes every check of a valid rule, without any exclusion.
func Allows(rule api.PodSecurity, pod *corev1.Pod) bool {
	version, err := standards.ParseVersion(cmp.Or(rule.Version, "latest"))
	return err == nil && !slices.ContainsFunc(checks(), func(check policy.Check) bool {
		return includes(rule, check) && !forVersion(check, version)(&pod.ObjectMeta, &pod.Spec).Allowed
	})
}

func includes(rule api.PodSecurity, check policy.Check) bool {
	return rule.Level != string(standards.LevelBaseline) || check.Level == standards.LevelBaseline
}

func decode(pod map[string]any) (*corev1.PodTemplateSpec, error) {
	metadata, _ := pod["metadata"].(map[string]any)
	typed := &corev1.PodTemplateSpec{}
	content := map[string]any{"metadata": map[string]any{"annotations": metadata["annotations"]}, "spec": pod["spec"]}
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

// forVersion returns the newest form of a check that a version of Kubernetes has, or else its oldest.
func forVersion(check policy.Check, version standards.Version) policy.CheckPodFn {
	run := check.Versions[0].CheckPod
	for _, candidate := range check.Versions {
		if !version.Older(candidate.MinimumVersion) {
			run = candidate.CheckPod
		}
	}
	return run
}

// exclude removes the fields that exclusions allow, and reports whether that was all of them.
func (c control) exclude(fields []Field, exclusions []api.PodSecurityExclusion) (remaining []Field, excluded bool) {
	hadFields := len(fields) > 0
	for _, exclusion := range exclusions {
		if exclusion.ControlName == c.name {
			fields = slices.DeleteFunc(fields, func(f Field) bool { return f.isAllowedBy(exclusion) })
		}
	}
	return fields, hadFields && len(fields) == 0
}

// isAllowedBy reports whether an exclusion covers the field. One with images is for containers, and one without is for
// the pod.
func (f Field) isAllowedBy(exclusion api.PodSecurityExclusion) bool {
	if (f.image != "") != (len(exclusion.Images) > 0) || f.image != "" && !wildcard.MatchAny(exclusion.Images, f.image) {
		return false
	}
	if exclusion.RestrictedField != "" && !wildcard.Match(exclusion.RestrictedField, f.Path) {
		return false
	}
	return len(exclusion.Values) == 0 || !slices.ContainsFunc(f.values, func(value string) bool { return !wildcard.MatchAny(exclusion.Values, value) })
}

// Describe lists violations as Kyverno does. The prefix is the path of the pod template, such as "spec.template.".
func Describe(violations []Violation, prefix string) string {
	var text strings.Builder
	for _, violation := range violations {
		var fields []string
		for _, field := range violation.Fields {
			fields = append(fields, prefix+field.describe())
		}
		fmt.Fprintf(&text, "(Forbidden reason: %s, field error list: [%s])", violation.Reason, strings.Join(fields, ", "))
	}
	return text.String()
}

func (f Field) describe() string {
	switch {
	case f.required:
		return f.Path + ": Required value"
	case f.values == nil:
		return f.Path + ": Forbidden"
	case f.isList:
		return fmt.Sprintf("%s is forbidden, forbidden values found: %v", f.Path, f.values)
	}
	return f.Path + " is forbidden, forbidden values found: " + f.values[0]
}
