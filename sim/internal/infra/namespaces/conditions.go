package namespaces

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// remainingContent is what is left in a namespace after an attempt to delete its content.
type remainingContent struct {
	resources  map[string]int // counts by plural and group, such as "configmaps."
	finalizers map[string]int
	failures   []error // the first error for each kind
}

// conditions returns the conditions of a terminating namespace. Each is True when something is wrong.
func (r remainingContent) conditions(old []corev1.NamespaceCondition, now metav1.Time) []corev1.NamespaceCondition {
	all := []corev1.NamespaceCondition{
		okCondition(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered"),
		okCondition(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "All legacy kube types successfully parsed"),
		withProblems(okCondition(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
			"ContentDeletionFailed", fmt.Sprintf("Failed to delete all resource types, %d remaining: ", len(r.failures)), errorMessages(r.failures)),
		withProblems(okCondition(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed"),
			"SomeResourcesRemain", "Some resources are remaining: ", describeCounts(r.resources, "has")),
		withProblems(okCondition(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "All content-preserving finalizers finished"),
			"SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: ", describeCounts(r.finalizers, "in")),
	}
	for i := range all {
		c := &all[i]
		c.LastTransitionTime = now
		if j := slices.IndexFunc(old, func(o corev1.NamespaceCondition) bool { return o.Type == c.Type && o.Status == c.Status }); j >= 0 {
			c.LastTransitionTime = old[j].LastTransitionTime
		}
	}
	return all
}

func okCondition(conditionType corev1.NamespaceConditionType, reason, message string) corev1.NamespaceCondition {
	return corev1.NamespaceCondition{Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// withProblems sets a condition to True and lists the problems in its message, if there are any.
func withProblems(c corev1.NamespaceCondition, reason, prefix string, problems []string) corev1.NamespaceCondition {
	if len(problems) > 0 {
		slices.Sort(problems)
		c.Status, c.Reason, c.Message = corev1.ConditionTrue, reason, prefix+strings.Join(problems, ", ")
	}
	return c
}

func describeCounts(counts map[string]int, verb string) []string {
	var all []string
	for name, count := range counts {
		all = append(all, fmt.Sprintf("%s %s %d resource instances", name, verb, count))
	}
	return all
}

func errorMessages(errs []error) []string {
	all := make([]string, len(errs))
	for i, err := range errs {
		all[i] = err.Error()
	}
	return all
}
