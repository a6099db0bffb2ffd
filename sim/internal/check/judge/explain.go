package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

const deepestOwners = 4

// reason is why an object is not well.
type reason struct {
	// text goes on from the object's name: ", which ..." or ": ...".
	text, remedy string
	// key is the same for the same trouble at any revision.
	key string
	// unknown is set if the trouble comes of something that the rehearsal lacks.
	unknown bool
	witness apiserver.Ref
}

// explain completes a finding about an object that is unhealthy or awaited.
func (h *hearing) explain(f *report.Finding, lead string, ref apiserver.Ref) {
	why := reason{}
	if live := h.cluster.API.Get(ref); live != nil {
		why = h.why(live)
	}
	if r := h.resource(ref); why.text == "" && r != nil && r.Health.Message != "" {
		why.text = ": " + r.Health.Message
	}
	f.Cause, f.Remedy, f.Detail, f.Events = lead+why.text, why.remedy, why.key, h.events(ref, why.witness)
	if why.unknown {
		f.Rule, f.Verdict = "missing-input", report.Unknown
	}
}

func (h *hearing) why(live apiserver.Object) reason {
	ref := apiserver.RefTo(live)
	if live.GetDeletionTimestamp() != nil && len(live.GetFinalizers()) > 0 {
		return h.whyLingers(live)
	}
	switch object := live.(type) {
	case *corev1.PersistentVolumeClaim:
		return h.whyUnbound(object)
	case *autoscalingv2.HorizontalPodAutoscaler:
		return h.whyBlind(object)
	case *unstructured.Unstructured:
		if survey.IsApp(ref) {
			return h.whyChild(ref)
		}
		if !h.StandIns.For(ref.GroupKind()).HasEffect() {
			return reason{text: ", whose operator does not run here", unknown: true, remedy: "say what its operator does, under operators in .gitopsim.yaml"}
		}
		return reason{remedy: "give its stand-in, under operators in .gitopsim.yaml, the status that its health check wants", unknown: true}
	}
	return h.whyNotReady(live)
}

func (h *hearing) whyLingers(live apiserver.Object) reason {
	finalizers := strings.Join(live.GetFinalizers(), ", ")
	if _, custom := live.(*unstructured.Unstructured); custom && !survey.IsApp(apiserver.RefTo(live)) {
		return reason{text: ", whose operator does not run here to remove the finalizer " + finalizers, unknown: true}
	}
	why := reason{text: ", which is held by the finalizer " + finalizers, key: finalizers, remedy: "remove the finalizer, unless a controller in the real cluster does"}
	if _, isClaim := live.(*corev1.PersistentVolumeClaim); isClaim {
		why.text, why.remedy = ", which cannot go while a pod mounts it", "stop mounting it first, or prune it last with PruneLast=true"
	}
	return why
}

func (h *hearing) whyChild(ref apiserver.Ref) reason {
	child := h.Judge.app(ref)
	if ref == h.ref {
		return reason{text: ", which is this app itself", remedy: "annotate it with " + api.AnnotationIgnoreHealthCheck + ", and give it the last wave"}
	}
	if child.Verdict == "" || child.Verdict == report.Converges {
		return reason{}
	}
	return reason{text: fmt.Sprintf(", whose own verdict is %s", child.Verdict), unknown: child.Verdict == report.Unknown, remedy: "see the finding of " + child.Name}
}

func (h *hearing) whyUnbound(claim *corev1.PersistentVolumeClaim) reason {
	ref := apiserver.RefTo(claim)
	for _, r := range h.seen.Resources {
		if r.Desired == nil {
			continue
		}
		for _, need := range needsOf(r.Desired, r.Ref.Namespace) {
			if task, later := h.pending(r.Ref); need.Ref == ref && later {
				return reason{
					text:   fmt.Sprintf(", which binds only when %s in %s mounts it", short(r.Ref), step(task)),
					remedy: "put the claim in the wave of what mounts it, or use a StorageClass that binds immediately",
				}
			} else if need.Ref == ref && r.Ref.Kind == "CronJob" {
				return reason{text: fmt.Sprintf(", which binds only when %s first runs", short(r.Ref)), remedy: "run it once by hand, or use a StorageClass that binds immediately"}
			} else if need.Ref == ref {
				return reason{text: fmt.Sprintf(", which binds only when a pod of %s is scheduled", short(r.Ref))}
			}
		}
	}
	if claim.Spec.VolumeName != "" || claim.Spec.StorageClassName != nil && *claim.Spec.StorageClassName == "" {
		return reason{text: ", which needs a PersistentVolume that nothing in git provides", unknown: !h.KnownNodes, remedy: "add the volume to git or to a root"}
	}
	if class := claim.Spec.StorageClassName; class != nil && *class != "standard" && h.cluster.API.Get(apiserver.Ref{Group: "storage.k8s.io", Kind: "StorageClass", Name: *class}) == nil {
		return reason{
			text: ", which no pod mounts; whether it binds depends on StorageClass " + *class + ", which is not in git", unknown: !h.KnownNodes,
			remedy: "add the StorageClass to git or to a root",
		}
	}
	return reason{text: ", which binds on first consumer, and no pod mounts it", remedy: "mount it, or use a StorageClass that binds immediately"}
}

func (h *hearing) whyBlind(hpa *autoscalingv2.HorizontalPodAutoscaler) reason {
	if slices.ContainsFunc(hpa.Spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return m.Resource == nil && m.ContainerResource == nil }) {
		return reason{text: ": it needs a metric that only the real cluster has", unknown: true}
	}
	if version := hpa.Spec.ScaleTargetRef.APIVersion; strings.Contains(version, ".") {
		return reason{text: ": it scales a " + hpa.Spec.ScaleTargetRef.Kind + ", whose operator does not run here", unknown: true}
	}
	return reason{remedy: "check scaleTargetRef, and give every container a request for the resource that is measured"}
}

func (h *hearing) whyNotReady(workload apiserver.Object) reason {
	var why reason
	for level, depth := []apiserver.Object{workload}, 0; len(level) > 0 && depth < deepestOwners && why.text == ""; depth++ {
		var below []apiserver.Object
		for _, object := range level {
			if pod, ok := object.(*corev1.Pod); ok && why.text == "" {
				why = h.whyPod(pod)
			}
			below = append(below, h.cluster.API.Owned(object.GetUID())...)
		}
		level = below
	}
	why = cmp.Or(why, h.whyNoPod(workload))
	if content, err := h.cluster.API.Unstructured(workload, ""); err == nil {
		if need, lack := h.unmet(content, workload.GetNamespace()); lack != "" {
			return reason{text: ": " + lack, key: need.String(), remedy: h.remedyForNeed(need), witness: why.witness}
		}
	}
	return why
}

func (h *hearing) whyNoPod(workload apiserver.Object) reason {
	for _, object := range append(h.cluster.API.Owned(workload.GetUID()), workload) {
		ref := apiserver.RefTo(object)
		for _, entry := range slices.Backward(h.entries(h.cluster.Name, ref)) {
			if message, ok := strings.CutPrefix(entry.Note, "FailedCreate: "); ok && entry.Verb == journal.Reported {
				message = strings.TrimPrefix(message, "Error creating: ")
				return reason{text: ": its pods are refused: " + message, key: "FailedCreate", remedy: remedyForRefusal(message), witness: ref}
			}
		}
	}
	return reason{}
}

func (h *hearing) whyPod(pod *corev1.Pod) reason {
	why := reason{witness: apiserver.RefTo(pod)}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue, pod.Status.Phase == corev1.PodSucceeded:
			return reason{}
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			why.text, why.key = ": its pod fits no node: "+strings.Split(condition.Message, " preemption:")[0], "Unschedulable"
			ownFault := slices.ContainsFunc([]string{"Insufficient cpu", "Insufficient memory", "ersistent"}, func(s string) bool { return strings.Contains(condition.Message, s) })
			if why.unknown = !ownFault && !h.KnownNodes; why.unknown {
				why.remedy = "correct its selector or affinity, or describe the real nodes under assume.nodes in .gitopsim.yaml"
			}
			return why
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		switch {
		case ended != nil && ended.ExitCode != 0:
			why.text, why.key = fmt.Sprintf(": container %s exits with code %d (%s)", container.Name, ended.ExitCode, ended.Reason), "exits"
		case waiting != nil && strings.Contains(waiting.Reason, "Image"):
			why.text, why.key, why.remedy = fmt.Sprintf(": the image %s cannot be pulled (%s)", container.Image, waiting.Reason), container.Image, "correct the image's name or tag"
		case waiting != nil && waiting.Message != "":
			why.text, why.key = ": "+waiting.Message, waiting.Reason
		default:
			continue
		}
		return why
	}
	if len(pod.Spec.ReadinessGates) > 0 || pod.Spec.NodeName == "" {
		why.text, why.unknown = ": its pod waits for a controller or a scheduler that does not run here", true
	} else if pod.DeletionTimestamp == nil {
		why.text, why.key = ": its pod never becomes ready", "unready"
	}
	return why
}
