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
func (r *run) stop() error {
	for _, pod := range pods.Where(r.pods, func(pod *corev1.Pod) bool { return !pods.Finished(pod) }) {
		if pods.Active(pod) {
			if err := owner.DeletePod(r.env, r.job, pod); err != nil {
				return err
			}
		}
		if r.verdict().Type == batchv1.JobFailureTarget && tracked(pod) && !slices.Contains(r.memory.Counted, pod.UID) {
			r.status.Failed++
			r.memory.Counted = append(r.memory.Counted, pod.UID)
		}
	}
	return nil
}

// managePods creates or deletes pods to approach the number that the Job should be running.
func (r *run) staff() error {
	active := pods.Where(r.pods, pods.Active)
	want := wantActive(&r.job.Spec, r.status.Succeeded, int32(len(active)))
	if surplus := r.surplus(active, int(want)); len(surplus) > 0 {
		return r.dismiss(surplus[:min(len(surplus), owner.Burst)])
	}
	if awaitsTermination(&r.job.Spec) {
		active = append(active, pods.Where(r.pods, pods.Terminating)...)
	}
	missing := min(int(want)-len(active), owner.Burst)
	if missing <= 0 || r.backingOff(r.memory.Failures) {
		return nil
	}
	for _, pod := range r.newPods(missing, active) {
		if _, err := owner.CreatePod(r.env, r.job, pod); err != nil {
			return owner.UnlessDoomed(err)
		}
	}
	return nil
}

// backingOff reports whether earlier failures delay the next pod. If so, it sets a timer for the end of the
// delay.
func (r *run) backingOff(failures streak) bool {
	wait := failures.wait(r.env.Now())
	if wait > 0 {
		r.env.Wake(apiserver.RefTo(r.job), wait)
	}
	return wait > 0
}

// surplusPods returns the pods beyond the desired number, and any whose index is invalid or duplicated.
func (r *run) surplus(active []*corev1.Pod, want int) []*corev1.Pod {
	var surplus []*corev1.Pod
	kept, taken := 0, map[int]bool{}
	for _, pod := range slices.Backward(pods.CheapestFirst(active, nil, r.env.Now())) {
		index, valid := r.indexOf(pod)
		if kept == want || r.indexed() && (!valid || taken[index]) {
			surplus = append(surplus, pod)
		} else {
			kept, taken[index] = kept+1, true
		}
	}
	return surplus
}

// deleteSurplus deletes pods without counting them as failures.
func (r *run) dismiss(surplus []*corev1.Pod) error {
	if err := release(r.env, surplus...); err != nil {
		return err
	}
	for _, pod := range surplus {
		if err := owner.DeletePod(r.env, r.job, pod); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) indexOf(pod *corev1.Pod) (index int, valid bool) {
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index, r.indexed() && err == nil && index >= 0 && index < int(*r.job.Spec.Completions)
}

// newPods returns up to count pods to create. For an Indexed Job, they have the lowest indexes that still
// need a pod.
func (r *run) newPods(count int, running []*corev1.Pod) []*corev1.Pod {
	var created []*corev1.Pod
	if !r.indexed() {
		for range count {
			created = append(created, r.newPod())
		}
		return created
	}
	taken := map[int]bool{}
	for _, pod := range running {
		if index, valid := r.indexOf(pod); valid {
			taken[index] = true
		}
	}
	for index := 0; count > 0 && index < int(*r.job.Spec.Completions); index++ {
		if taken[index] || r.succeeded.has(index) || r.failed.has(index) {
			continue
		}
		count-- // an index that is backing off still takes up one of the parallel slots
		if !r.backingOff(r.memory.PerIndex[index]) {
			created = append(created, r.newIndexedPod(index))
		}
	}
	return created
}

func (r *run) newPod() *corev1.Pod {
	pod := owner.NewPod(r.job, &r.job.Spec.Template)
	if !tracked(pod) {
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	}
	return pod
}

func (r *run) newIndexedPod(index int) *corev1.Pod {
	pod, text := r.newPod(), strconv.Itoa(index)
	suffix := "-" + text + "-"
	pod.GenerateName = r.job.Name[:min(len(r.job.Name), names.MaxGeneratedNameLength-len(suffix))] + suffix
	pod.Spec.Hostname = r.job.Name + "-" + text
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	if r.job.Spec.BackoffLimitPerIndex != nil {
		failures := r.memory.PerIndex[index]
		pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = fmt.Sprint(failures.Counted)
		if failures.Ignored > 0 {
			pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = fmt.Sprint(failures.Ignored)
		}
	}
	exposeIndex(pod.Spec.InitContainers)
	exposeIndex(pod.Spec.Containers)
	return pod
}

func exposeIndex(containers []corev1.Container) {
	for i, container := range containers {
		if slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
			continue
		}
		field := &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + batchv1.JobCompletionIndexAnnotation + "']"}
		containers[i].Env = append(container.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: field}})
	}
}
