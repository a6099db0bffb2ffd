package nodes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

// conditionTaints returns a node's taints, updated to reflect its Ready condition and spec.unschedulable.
func conditionTaints(node *corev1.Node, now time.Time) []corev1.Taint {
	notReady, unreachable := readyStatus(node) == corev1.ConditionFalse, readyStatus(node) == corev1.ConditionUnknown
	taints := slices.Clone(node.Spec.Taints)
	setTaint := func(key string, effect corev1.TaintEffect, present bool) {
		taint := corev1.Taint{Key: key, Effect: effect, TimeAdded: new(metav1.NewTime(now.Truncate(time.Second)))}
		i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
		if present && i < 0 {
			taints = append(taints, taint)
		} else if !present && i >= 0 {
			taints = slices.Delete(taints, i, i+1)
		}
	}
	setTaint(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	setTaint(corev1.TaintNodeNotReady, corev1.TaintEffectNoSchedule, notReady)
	setTaint(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute, notReady)
	setTaint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule, unreachable)
	setTaint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, unreachable)
	return taints
}

func isNoExecute(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }

// tolerationTime returns how long a pod may stay on a node with these taints. limited is false if it may stay
// forever.
func tolerationTime(pod *corev1.Pod, taints []corev1.Taint) (shortest time.Duration, limited bool) {
	for _, taint := range taints {
		if !isNoExecute(taint) {
			continue
		}
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Background(), &taint, false)
		})
		if i < 0 {
			return 0, true
		}
		if seconds := pod.Spec.Tolerations[i].TolerationSeconds; seconds != nil {
			if d := time.Duration(min(max(*seconds, 0), 1<<31)) * time.Second; !limited || d < shortest {
				shortest, limited = d, true
			}
		}
	}
	return shortest, limited
}
