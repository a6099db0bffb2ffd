package controller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxMessageLength is the longest message that the schema of a condition allows.
const maxMessageLength = 32768

// Conditioned is anything that has conditions.
type Conditioned interface{ GetConditions() []metav1.Condition }

// Condition returns a copy of the condition of a type, or nil.
func Condition(object Conditioned, conditionType string) *metav1.Condition {
	return apimeta.FindStatusCondition(object.GetConditions(), conditionType).DeepCopy()
}

// IsTrue reports whether a condition is present and True.
func IsTrue(object Conditioned, conditionType string) bool {
	return apimeta.IsStatusConditionTrue(object.GetConditions(), conditionType)
}

// IsFalse reports whether a condition is present and False.
func IsFalse(object Conditioned, conditionType string) bool {
	return apimeta.IsStatusConditionFalse(object.GetConditions(), conditionType)
}

// IsReady reports whether an object is Ready, and neither Stalled nor Reconciling.
func IsReady(object Conditioned) bool {
	return IsTrue(object, meta.ReadyCondition) && !IsTrue(object, meta.StalledCondition) && !IsTrue(object, meta.ReconcilingCondition)
}

// Condition returns a copy of the object's condition of a type, or nil.
func (p *Pass[T, S]) Condition(conditionType string) *metav1.Condition {
	return Condition(p.Object, conditionType)
}

// SetCondition adds or replaces a condition of the object, at the object's generation. The time of the last transition
// moves if anything else about the condition does.
func (p *Pass[T, S]) SetCondition(condition metav1.Condition) {
	condition.ObservedGeneration = p.Object.GetGeneration()
	if len(condition.Message) > maxMessageLength {
		condition.Message = strings.ToValidUTF8(condition.Message[:maxMessageLength-len("...")], "") + "..."
	}
	if old := p.Condition(condition.Type); old != nil {
		if condition.LastTransitionTime = old.LastTransitionTime; condition == *old {
			return
		}
	}
	condition.LastTransitionTime = p.Timestamp()
	p.DeleteCondition(condition.Type)
	conditions := append(p.Object.GetConditions(), condition)
	slices.SortFunc(conditions, compareConditions)
	p.Object.SetConditions(conditions)
}

// compareConditions orders Stalled, Reconciling and Ready first. The others go by newest generation, then by type.
func compareConditions(a, b metav1.Condition) int {
	rank := func(c metav1.Condition) int {
		return slices.Index([]string{meta.ReadyCondition, meta.ReconcilingCondition, meta.StalledCondition}, c.Type)
	}
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.ObservedGeneration, a.ObservedGeneration), cmp.Compare(a.Type, b.Type))
}

// DeleteCondition removes the object's conditions of the given types.
func (p *Pass[T, S]) DeleteCondition(conditionTypes ...string) {
	p.Object.SetConditions(slices.DeleteFunc(slices.Clone(p.Object.GetConditions()), func(c metav1.Condition) bool {
		return slices.Contains(conditionTypes, c.Type)
	}))
}

// MarkTrue sets a condition to True.
func (p *Pass[T, S]) MarkTrue(conditionType, reason, message string) {
	p.SetCondition(metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, Message: message})
}

// MarkFalse sets a condition to False.
func (p *Pass[T, S]) MarkFalse(conditionType, reason, message string) {
	p.SetCondition(metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message})
}

// MarkUnknown sets a condition to Unknown.
func (p *Pass[T, S]) MarkUnknown(conditionType, reason, message string) {
	p.SetCondition(metav1.Condition{Type: conditionType, Status: metav1.ConditionUnknown, Reason: reason, Message: message})
}

// MarkReconciling sets Reconciling, and removes Stalled.
func (p *Pass[T, S]) MarkReconciling(reason, message string) {
	p.DeleteCondition(meta.StalledCondition)
	p.MarkTrue(meta.ReconcilingCondition, reason, message)
}

// MarkStalled sets Stalled, and removes Reconciling.
func (p *Pass[T, S]) MarkStalled(reason, message string) {
	p.DeleteCondition(meta.ReconcilingCondition)
	p.MarkTrue(meta.StalledCondition, reason, message)
}
