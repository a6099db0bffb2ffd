package disruption

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestCalculateBudget(t *testing.T) {
	type spec = policyv1.PodDisruptionBudgetSpec
	for _, test := range []struct {
		name                                string
		spec                                spec
		expected, healthy, desired, allowed int32
	}{
		{"minAvailable", spec{MinAvailable: new(intstr.Parse("2"))}, 3, 3, 2, 1},
		{"already below minAvailable", spec{MinAvailable: new(intstr.Parse("2"))}, 3, 1, 2, 0},
		{"minAvailable rounds up", spec{MinAvailable: new(intstr.Parse("50%"))}, 7, 7, 4, 3},
		{"maxUnavailable rounds up", spec{MaxUnavailable: new(intstr.Parse("10%"))}, 3, 3, 2, 1},
		{"only unmanaged pods", spec{MaxUnavailable: new(intstr.Parse("1"))}, 0, 3, 0, 0},
	} {
		if desired, allowed := calculateBudget(&test.spec, test.expected, test.healthy); desired != test.desired || allowed != test.allowed {
			t.Errorf("%s: got %d healthy and %d allowed, want %d and %d", test.name, desired, allowed, test.desired, test.allowed)
		}
	}
}
