// Package rollout makes the decisions of a RollingSync: which step each Application belongs to, which phase
// it is in, and which Applications may sync now. It does no I/O.
package rollout

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Steps are the steps of a RollingSync.
type Steps []api.RolloutStep

// StepsOf returns a set's steps, and whether its strategy is RollingSync.
func StepsOf(spec *api.ApplicationSetSpec) (Steps, bool) {
	strategy := spec.Strategy
	if strategy == nil || strategy.Type != "RollingSync" || strategy.RollingSync == nil {
		return nil, false
	}
	return strategy.RollingSync.Steps, true
}

// DeletesInReverse reports whether deleting the set deletes its Applications one at a time, starting with the
// last step.
func DeletesInReverse(spec *api.ApplicationSetSpec) bool {
	steps, _ := StepsOf(spec)
	return len(steps) > 0 && strings.EqualFold(spec.Strategy.DeletionOrder, "Reverse")
}

// NextToDelete returns the first Application of the last step that has any, or nil.
func (s Steps) NextToDelete(apps []*api.Application) *api.Application {
	if len(apps) == 0 {
		return nil
	}
	next := slices.MaxFunc(apps, func(a, b *api.Application) int { return cmp.Compare(s.indexOf(a), s.indexOf(b)) })
	if s.indexOf(next) < 0 {
		return nil
	}
	return next
}

// indexOf returns the index of the first step that selects the Application, or -1.
func (s Steps) indexOf(app *api.Application) int {
	return slices.IndexFunc(s, func(step api.RolloutStep) bool { return selects(step, app) })
}

func selects(step api.RolloutStep, app *api.Application) bool {
	return !slices.ContainsFunc(step.MatchExpressions, func(expression api.MatchExpression) bool {
		value, labelled := app.Labels[expression.Key]
		listed := labelled && slices.Contains(expression.Values, value)
		switch expression.Operator {
		case "In":
			return !listed
		case "NotIn":
			return listed
		}
		return labelled // an unknown operator rejects every Application that has the label
	})
}

// maxUpdate returns how many of a step's Applications may sync at once. A percentage other than 0% rounds
// down to at least 1: 10% of 5 is 1, and 50% of 5 is 2.
func maxUpdate(step api.RolloutStep, members int) int {
	limit := step.MaxUpdate
	if limit == nil {
		return members
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, members, false) // a malformed value allows 1
	if limit.Type == intstr.String && limit.StrVal != "0%" {
		return max(n, 1)
	}
	return n
}
