package statefulset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/revision"
)

func podName(set *appsv1.StatefulSet, ordinal int) string {
	return set.Name + "-" + strconv.Itoa(ordinal)
}

// ordinalOf returns the number at the end of a pod's name, or 0 if there is none.
func ordinalOf(pod *corev1.Pod) int {
	ordinal, _ := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	return ordinal
}

func identityLabels(name string, ordinal int) labels.Set {
	return labels.Set{appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal)}
}

// createPod creates the claims for an ordinal, and then its pod.
func (s statefulSetSync) createPod(ordinal int) error {
	if err := owner.CheckPodCount(s.env, s.set, *s.set.Spec.Replicas); err != nil {
		return err
	}
	pod, err := s.newPod(ordinal)
	if err != nil {
		return err
	}
	if err := s.checkStaleClaims(pod); err != nil {
		return err
	}
	if err := s.createClaims(pod); err != nil {
		return s.recordPodEvent("Create", pod.Name, err)
	}
	created, err := owner.Typed[*corev1.Pod](s.env.API.Create(pod))
	if apierrors.IsAlreadyExists(err) {
		return err // a pod with this name still exists, such as the pod of a deleted StatefulSet
	}
	if err == nil {
		err = s.applyRetentionPolicy(created)
	}
	return s.recordPodEvent("Create", pod.Name, err)
}

func (s statefulSetSync) newPod(ordinal int) (*corev1.Pod, error) {
	source := s.update
	if ordinal < s.desired.partition {
		source = s.current
	}
	template, err := revision.Template(source)
	if err != nil {
		return nil, err
	}
	pod := owner.NewPod(s.set, template)
	pod.Name = podName(s.set, ordinal)
	pod.Labels = labels.Merge(pod.Labels, identityLabels(pod.Name, ordinal))
	pod.Labels[appsv1.StatefulSetRevisionLabel] = source.Name
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, s.set.Spec.ServiceName

	var volumes []corev1.Volume
	for _, claim := range s.set.Spec.VolumeClaimTemplates {
		volumes = append(volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName(&claim, pod)},
		}})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
	}
	pod.Spec.Volumes = append(volumes, pod.Spec.Volumes...)
	return pod, nil
}

// repairPod restores an existing pod's claims, the owners of those claims, and the pod's identity labels.
func (s statefulSetSync) repairPod(pod *corev1.Pod) error {
	if err := s.applyRetentionPolicy(pod); err != nil {
		return err
	}
	ordinal := ordinalOf(pod)
	if pod.DeletionTimestamp != nil || !s.desired.includes(ordinal) {
		return nil
	}
	if pod.Status.Phase == corev1.PodPending {
		if err := s.createClaims(pod); err != nil {
			return err
		}
	}
	if pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Labels = labels.Merge(pod.Labels, identityLabels(pod.Name, ordinal))
	_, err := s.env.API.Update(pod)
	return s.recordPodEvent("Update", pod.Name, err)
}

// recordPodEvent records the outcome of a write to a pod in an Event, and returns err.
func (s statefulSetSync) recordPodEvent(verb, pod string, err error) error {
	subject := fmt.Sprintf("%s Pod %s in StatefulSet %s", verb, pod, s.set.Name)
	if err == nil {
		s.env.Event(s.set, corev1.EventTypeNormal, "Successful"+verb, subject+" successful")
	} else if !owner.IsNamespaceTerminating(err) {
		s.env.Event(s.set, corev1.EventTypeWarning, "Failed"+verb, subject+" failed error: "+err.Error())
	}
	return err
}
