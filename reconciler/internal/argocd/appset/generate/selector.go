package generate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selector is a label selector for flattened parameters. Unlike a Kubernetes selector, it accepts any text as
// a value, such as a URL.
type selector []metav1.LabelSelectorRequirement

func parseSelector(given *metav1.LabelSelector) (selector, error) {
	if given == nil {
		return nil, nil
	}
	requirements := slices.Clone(given.MatchExpressions)
	for _, key := range sortedKeys(given.MatchLabels) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{given.MatchLabels[key]},
		})
	}
	for _, requirement := range requirements {
		// Blank the values, so that Kubernetes validates the rest of the requirement.
		requirement.Values = make([]string, len(requirement.Values))
		if _, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}); err != nil {
			return nil, err
		}
	}
	return requirements, nil
}

func (s selector) filter(all []params) []params {
	if len(s) == 0 {
		return all
	}
	return slices.DeleteFunc(all, func(p params) bool { return !s.matches(flatten(p)) })
}

func (s selector) matches(flat map[string]string) bool {
	for _, requirement := range s {
		value, found := flat[requirement.Key]
		if len(requirement.Values) > 0 {
			found = found && slices.Contains(requirement.Values, value)
		}
		mustMatch := requirement.Operator == metav1.LabelSelectorOpIn || requirement.Operator == metav1.LabelSelectorOpExists
		if found != mustMatch {
			return false
		}
	}
	return true
}
