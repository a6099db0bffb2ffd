package app

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// The condition types that are set by validating the spec, and those that are set by a comparison.
var (
	specConditions       = []api.ConditionType{api.InvalidSpecError, api.UnknownError}
	comparisonConditions = []api.ConditionType{
		api.ComparisonError, api.SharedResourceWarning, api.RepeatedResourceWarning, api.ExcludedResourceWarning,
	}
)

// replaceConditions replaces all conditions of the evaluated types with those in found. A condition whose
// message has not changed keeps its lastTransitionTime.
func replaceConditions(old, found []api.ApplicationCondition, now metav1.Time, evaluated ...api.ConditionType) []api.ApplicationCondition {
	var conditions []api.ApplicationCondition
	for _, condition := range old {
		if !slices.Contains(evaluated, condition.Type) {
			conditions = append(conditions, condition)
		}
	}
	for _, condition := range found {
		condition.LastTransitionTime = &now
		if i := slices.IndexFunc(old, func(c api.ApplicationCondition) bool { return compareConditions(c, condition) == 0 }); i >= 0 {
			condition = old[i]
		}
		conditions = append(conditions, condition)
	}
	slices.SortStableFunc(conditions, compareConditions)
	return conditions
}

func compareConditions(a, b api.ApplicationCondition) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Message, b.Message))
}

// setCondition leaves a status with exactly one condition of a type. An empty message removes the condition.
func setCondition(status *api.ApplicationStatus, conditionType api.ConditionType, message string, now metav1.Time) {
	var found []api.ApplicationCondition
	if message != "" {
		found = []api.ApplicationCondition{{Type: conditionType, Message: message}}
	}
	status.Conditions = replaceConditions(status.Conditions, found, now, conditionType)
}
