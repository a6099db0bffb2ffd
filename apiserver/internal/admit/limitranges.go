package admit

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
)

// limitRanges applies Kubernetes' own LimitRange rules. It does not use the LimitRanger plugin, whose cache
// expires by the wall clock.
type limitRanges struct {
	*admission.Handler
	objects Objects
	rules   *limitranger.DefaultLimitRangerActions
}

func newLimitRanges(objects Objects) limitRanges {
	return limitRanges{admission.NewHandler(admission.Create, admission.Update), objects, &limitranger.DefaultLimitRangerActions{}}
}

func (l limitRanges) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	for _, limits := range l.applyingTo(a) {
		if err := l.rules.MutateLimit(limits, a.GetResource().Resource, a.GetObject()); err != nil {
			return admission.NewForbidden(a, err)
		}
	}
	return nil
}

func (l limitRanges) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	for _, limits := range l.applyingTo(a) {
		if err := l.rules.ValidateLimit(splitBounds(limits), a.GetResource().Resource, a.GetObject()); err != nil {
			return admission.NewForbidden(a, err)
		}
	}
	return nil
}

func (l limitRanges) applyingTo(a admission.Attributes) []*corev1.LimitRange {
	if !l.rules.SupportsAttributes(a) {
		return nil
	}
	if old, ok := a.GetOldObject().(metav1.Object); ok && old.GetDeletionTimestamp() != nil {
		return nil
	}
	return list[corev1.LimitRange](l.objects, limitRangeKind, a.GetNamespace())
}

// splitBounds returns an equivalent LimitRange with a single bound in each item. Kubernetes reports violated
// bounds in map order, so maps of one entry make its message deterministic.
func splitBounds(limits *corev1.LimitRange) *corev1.LimitRange {
	var items []corev1.LimitRangeItem
	for _, item := range limits.Spec.Limits {
		for _, bound := range splitResourceList(item.Min) {
			items = append(items, corev1.LimitRangeItem{Type: item.Type, Min: bound})
		}
		for _, bound := range splitResourceList(item.Max) {
			items = append(items, corev1.LimitRangeItem{Type: item.Type, Max: bound})
		}
		for _, bound := range splitResourceList(item.MaxLimitRequestRatio) {
			items = append(items, corev1.LimitRangeItem{Type: item.Type, MaxLimitRequestRatio: bound})
		}
	}
	return &corev1.LimitRange{ObjectMeta: limits.ObjectMeta, Spec: corev1.LimitRangeSpec{Limits: items}}
}

func splitResourceList(amounts corev1.ResourceList) []corev1.ResourceList {
	var lists []corev1.ResourceList
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		lists = append(lists, corev1.ResourceList{name: amounts[name]})
	}
	return lists
}
