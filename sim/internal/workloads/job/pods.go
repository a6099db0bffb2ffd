package job

import (
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

const indexVariable = "JOB_COMPLETION_INDEX"

// stopPods deletes the running pods of a Job whose outcome is decided. If the Job is failing, they count as
// failed.
func (s *jobSync) stopPods() error {
	for _, pod := range pods.Filter(s.pods, func(pod *corev1.Pod) bool { return !pods.Finished(pod) }) {
		if pods.Active(pod) {
			if err := owner.DeletePod(s.env, s.job, pod); err != nil {
				return err
			}
		}
		if s.interimCondition().Type == batchv1.JobFailureTarget && hasTrackingFinalizer(pod) && !slices.Contains(s.state.Counted, pod.UID) {
			s.status.Failed++
			s.state.Counted = append(s.state.Counted, pod.UID)
		}
	}
	return nil
}

// managePods creates or deletes pods to approach the number that the Job should be running.
func (s *jobSync) managePods() error {
	active := pods.Filter(s.pods, pods.Active)
	want := desiredActive(&s.job.Spec, s.status.Succeeded, int32(len(active)))
	if surplus := s.surplusPods(active, int(want)); len(surplus) > 0 {
		return s.deleteSurplus(surplus[:min(len(surplus), owner.BurstReplicas)])
	}
	if awaitsTermination(&s.job.Spec) {
		active = append(active, pods.Filter(s.pods, pods.Terminating)...)
	}
	missing := min(int(want)-len(active), owner.BurstReplicas)
	if missing <= 0 || s.backingOff(s.state.Failures) {
		return nil
	}
	if err := owner.CheckPodCount(s.env, s.job, podsNeeded(&s.job.Spec, want)); err != nil {
		return err
	}
	for _, pod := range s.newPods(missing, active) {
		if _, err := owner.CreatePod(s.env, s.job, pod); err != nil {
			return owner.IgnoreNamespaceTerminating(err)
		}
	}
	return nil
}

// backingOff reports whether earlier failures delay the next pod. If so, it sets a timer for the end of the
// delay.
func (s *jobSync) backingOff(failures failureHistory) bool {
	wait := failures.remainingBackoff(s.env.Now())
	if wait > 0 {
		s.env.EnqueueAfter(apiserver.RefTo(s.job), wait)
	}
	return wait > 0
}

// surplusPods returns the pods beyond the desired number, and any whose index is invalid or duplicated.
func (s *jobSync) surplusPods(active []*corev1.Pod, want int) []*corev1.Pod {
	var surplus []*corev1.Pod
	kept, taken := 0, map[int]bool{}
	for _, pod := range slices.Backward(pods.SortForDeletion(active, nil, s.env.Now())) {
		index, valid := s.indexOf(pod)
		if kept == want || s.indexed() && (!valid || taken[index]) {
			surplus = append(surplus, pod)
		} else {
			kept, taken[index] = kept+1, true
		}
	}
	return surplus
}

// deleteSurplus deletes pods without counting them as failures.
func (s *jobSync) deleteSurplus(surplus []*corev1.Pod) error {
	if err := removeTrackingFinalizers(s.env, surplus...); err != nil {
		return err
	}
	for _, pod := range surplus {
		if err := owner.DeletePod(s.env, s.job, pod); err != nil {
			return err
		}
	}
	return nil
}

func (s *jobSync) indexOf(pod *corev1.Pod) (index int, valid bool) {
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index, s.indexed() && err == nil && index >= 0 && index < int(*s.job.Spec.Completions)
}

// newPods returns up to count pods to create. For an Indexed Job, they have the lowest indexes that still
// need a pod.
func (s *jobSync) newPods(count int, running []*corev1.Pod) []*corev1.Pod {
	var created []*corev1.Pod
	if !s.indexed() {
		for range count {
			created = append(created, s.newPod())
		}
		return created
	}
	taken := map[int]bool{}
	for _, pod := range running {
		if index, valid := s.indexOf(pod); valid {
			taken[index] = true
		}
	}
	for index := 0; count > 0 && index < int(*s.job.Spec.Completions); index++ {
		if taken[index] || s.succeeded.has(index) || s.failed.has(index) {
			continue
		}
		count-- // an index that is backing off still takes up one of the parallel slots
		if !s.backingOff(s.state.PerIndex[index]) {
			created = append(created, s.newIndexedPod(index))
		}
	}
	return created
}

func (s *jobSync) newPod() *corev1.Pod {
	pod := owner.NewPod(s.job, &s.job.Spec.Template)
	if !hasTrackingFinalizer(pod) {
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	}
	return pod
}

func (s *jobSync) newIndexedPod(index int) *corev1.Pod {
	pod, text := s.newPod(), strconv.Itoa(index)
	suffix := "-" + text + "-"
	pod.GenerateName = s.job.Name[:min(len(s.job.Name), names.MaxGeneratedNameLength-len(suffix))] + suffix
	pod.Spec.Hostname = s.job.Name + "-" + text
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	if s.job.Spec.BackoffLimitPerIndex != nil {
		failures := s.state.PerIndex[index]
		pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = fmt.Sprint(failures.Counted)
		if failures.Ignored > 0 {
			pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = fmt.Sprint(failures.Ignored)
		}
	}
	addIndexVariable(pod.Spec.InitContainers)
	addIndexVariable(pod.Spec.Containers)
	return pod
}

func addIndexVariable(containers []corev1.Container) {
	for i, container := range containers {
		if slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
			continue
		}
		field := &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + batchv1.JobCompletionIndexAnnotation + "']"}
		containers[i].Env = append(container.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: field}})
	}
}
