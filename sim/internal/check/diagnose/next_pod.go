package diagnose

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// podOwner is the object that creates a workload's pods, and what it adds to them.
type podOwner struct {
	apiVersion, kind string
	labels           []string
}

var (
	replicaSetOwner = podOwner{"apps/v1", "ReplicaSet", []string{appsv1.DefaultDeploymentUniqueLabelKey}}
	jobOwner        = podOwner{"batch/v1", "Job", []string{"job-name", "batch.kubernetes.io/job-name"}}

	podOwners = map[string]podOwner{
		"Deployment": replicaSetOwner, "Rollout": replicaSetOwner, "ReplicaSet": {"apps/v1", "ReplicaSet", nil},
		"Job": jobOwner, "CronJob": jobOwner, "ReplicationController": {"v1", "ReplicationController", nil},
		"StatefulSet": {"apps/v1", "StatefulSet", []string{appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel}},
		"DaemonSet":   {"apps/v1", "DaemonSet", []string{appsv1.ControllerRevisionHashLabelKey}},
	}
)

// nextPodOf returns the pod that the workload would create next, and the controller that would create it. It returns
// nil for any other object. The live workload, if there is one, has the template as mutating policies left it.
func (r policyReview) nextPodOf(live apiserver.Object) (pod *corev1.Pod, controller string) {
	owner, isWorkload := podOwners[r.object.Ref.Kind]
	template := r.object.Pod
	if !isWorkload || template == nil {
		return nil, ""
	}
	if live != nil {
		if stored, err := r.API.Unstructured(live, ""); err == nil && state.PodTemplate(stored) != nil {
			template = state.PodTemplate(stored)
		}
	}
	name := strings.TrimRight(r.object.Ref.Name, "*-")
	pod = &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, Spec: *template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: r.object.Ref.Namespace, GenerateName: name + "-", Labels: merged(nil, template.Labels), Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: owner.apiVersion, Kind: owner.kind, Name: name, UID: "next", Controller: new(true)}},
	}}
	for _, key := range owner.labels {
		pod.Labels = merged(labels.Set{key: "next"}, pod.Labels)
	}
	if owner.kind == "StatefulSet" {
		pod.Name = name + "-0"
		addClaims(pod, r.object)
	}
	return pod, strings.ToLower(strings.TrimSuffix(owner.kind, "Controller")) + "-controller"
}

// addClaims gives a StatefulSet's pod a volume for each claim template.
func addClaims(pod *corev1.Pod, set state.Object) {
	for _, claim := range assume.ClaimTemplates(set) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.GetName() + "-" + pod.Name}}
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.GetName() })
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.GetName(), VolumeSource: source})
	}
}

// merged returns the entries of both maps, of which the second wins, or nil if there are none.
func merged(first, second map[string]string) map[string]string {
	if len(first)+len(second) == 0 {
		return nil
	}
	return labels.Merge(first, second)
}
