package namespaces

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// remainingContent is what is left in a namespace after an attempt to delete its content.
type remains struct {
	resources  map[string]int // counts by plural and group, such as "configmaps."
	finalizers map[string]int
	failures   []error // the first error for each kind
}

// conditions returns the conditions of a terminating namespace. Each is True when something is wrong.
func (r remains) conditions(old []corev1.NamespaceCondition, now metav1.Time) []corev1.NamespaceCondition {
	all := []corev1.NamespaceCondition{
		fine(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered"),
		fine(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "All legacy kube types successfully parsed"),
		unless(fine(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
			"ContentDeletionFailed", fmt.Sprintf("Failed to delete all resource types, %d remaining: ", len(r.failures)), texts(r.failures)),
		unless(fine(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed"),
			"SomeResourcesRemain", "Some resources are remaining: ", instances(r.resources, "has")),
		unless(fine(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "All content-preserving finalizers finished"),
			"SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: ", instances(r.finalizers, "in")),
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

func fine(kind corev1.NamespaceConditionType, reason, message string) corev1.NamespaceCondition {
	return corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// withProblems sets a condition to True and lists the problems in its message, if there are any.
func unless(c corev1.NamespaceCondition, reason, preface string, problems []string) corev1.NamespaceCondition {
	if len(problems) > 0 {
		slices.Sort(problems)
		c.Status, c.Reason, c.Message = corev1.ConditionTrue, reason, preface+strings.Join(problems, ", ")
	}
	return c
}

func instances(counts map[string]int, verb string) []string {
	var all []string
	for name, count := range counts {
		all = append(all, fmt.Sprintf("%s %s %d resource instances", name, verb, count))
	}
	return all
}

func texts(errs []error) []string {
	all := make([]string, len(errs))
	for i, err := range errs {
		all[i] = err.Error()
	}
	return all
}
