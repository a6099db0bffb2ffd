package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// deepestOwners is how far below a workload its pods can be.
const deepestOwners = 4

// Pending returns the step of an app's sync, such as "wave 1", that has yet to apply an object, or "".
type Pending func(apiserver.Ref) string

// Explain says why one of an app's live objects is unhealthy, or is still waited for.
func (c Cluster) Explain(app *state.App, live apiserver.Object, pending Pending) Explanation {
	if live.GetDeletionTimestamp() != nil && len(live.GetFinalizers()) > 0 {
		return explainFinalizers(live)
	}
	switch object := live.(type) {
	case *corev1.PersistentVolumeClaim:
		return c.explainClaim(app, object, pending)
	case *autoscalingv2.HorizontalPodAutoscaler:
		return explainAutoscaler(object)
	case *unstructured.Unstructured:
		if object.GroupVersionKind().GroupKind() == rollout.Kind {
			if why := c.explainRollout(object); why.Text != "" {
				return why
			}
			break
		}
		if failure := standin.Failure(object); failure != "" {
			return ExplainStandIn(failure)
		}
		why := Explanation{Reason: state.ControllerAbsent, Unknown: true}
		if c.StandIns.For(object.GroupVersionKind().GroupKind()).HasEffect() {
			why.Remedy = "give its stand-in, under operators in .gitopsim.yaml, the status that its health check wants"
		} else {
			why.Text, why.Remedy = ", whose operator does not run here", "say what its operator does, under operators in .gitopsim.yaml"
		}
		return why
	}
	why := cmp.Or(c.explainPods(live), c.explainAbsenceOfPods(live))
	if manifest, found := app.Find(apiserver.RefTo(live)); found {
		if missing := c.MissingDependency(app, manifest, pending); missing.Text != "" {
			missing.Witness = why.Witness
			return missing
		}
	}
	return why
}

// ExplainStandIn explains a custom resource by its [standin.Failure].
func ExplainStandIn(failure string) Explanation {
	return Explanation{
		Text: ": its operator would make an invalid object from it: " + failure, Reason: state.InvalidField, Subject: failure,
		Remedy: "correct the field from which that value comes",
	}
}

func explainFinalizers(live apiserver.Object) Explanation {
	finalizers := strings.Join(live.GetFinalizers(), ", ")
	why := Explanation{Reason: state.FinalizerRemains, Subject: finalizers}
	switch live.(type) {
	case *unstructured.Unstructured:
		why.Text, why.Unknown = ", whose operator does not run here to remove the finalizer "+finalizers, true
	case *corev1.PersistentVolumeClaim:
		why.Text, why.Remedy = ", which cannot be deleted while a pod mounts it", "stop mounting it first, or prune it last with PruneLast=true"
	default:
		why.Text, why.Remedy = ", which is held by the finalizer "+finalizers, "remove the finalizer, unless a controller in the real cluster does"
	}
	return why
}

func (c Cluster) explainClaim(app *state.App, claim *corev1.PersistentVolumeClaim, pending Pending) Explanation {
	why := Explanation{Reason: state.ClaimUnbound}
	class := assume.TargetOf(c.Server, assume.StorageClass, ptr.Deref(claim.Spec.StorageClassName, ""))
	switch {
	case claim.Spec.VolumeName != "" || class.Ref.Name == "":
		why.Text, why.Remedy = ", for which no PersistentVolume is free and fits", "add the volume to git, or correct its class, size and access modes"
		why.Unknown = !c.KnownNodes && c.Objects.Get(assume.TargetOf("", assume.Volume, claim.Spec.VolumeName).Ref) == nil
		return why
	case c.Objects.Get(class.Ref) == nil:
		why.Text, why.Remedy, why.Related = fmt.Sprintf(", whose %s does not exist", class.Ref), "correct the class's name, or add the class to git", class.Ref
		return why
	}
	why.Text, why.Remedy = ", which binds on first consumer, and no pod mounts it", "mount it, or use a StorageClass that binds immediately"
	for _, o := range app.Objects {
		if !slices.ContainsFunc(assume.PodDependencies(o), func(need kubelet.ConfigDependency) bool { return need.Ref == apiserver.RefTo(claim) }) {
			continue
		}
		switch name := state.ShortName(o.Ref); {
		case pending(o.Ref) != "":
			why.Text = fmt.Sprintf(", which binds only when %s in %s mounts it", name, pending(o.Ref))
			why.Remedy = "put the claim in the wave of what mounts it, or use a StorageClass that binds immediately"
		case o.Ref.Kind == "CronJob":
			why.Text, why.Remedy = fmt.Sprintf(", which binds only when %s first runs", name), "run it once by hand, or use a StorageClass that binds immediately"
		default:
			why.Text, why.Remedy = fmt.Sprintf(", which binds only when a pod of %s is scheduled", name), ""
		}
		break
	}
	if why.Unknown = c.Guessed(class); why.Unknown {
		why.Text += fmt.Sprintf(", unless %s, which is not in git, binds immediately", class.Ref)
		why.Remedy = "add the StorageClass to git, in a file that is applied by hand or by an app"
	}
	return why
}

// Autoscaled is a workload to which both git and an autoscaler give a number of replicas.
type Autoscaled struct {
	state.Object
	Autoscaler *autoscalingv2.HorizontalPodAutoscaler
}

// Autoscaled returns an app's workloads that an autoscaler would scale beyond what git has.
func (c Cluster) Autoscaled(app *state.App) (all []Autoscaled) {
	for _, o := range app.Objects {
		replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
		if replicas <= 0 { // an autoscaler leaves a workload at zero alone
			continue
		}
		for _, hpa := range kube.OfType[*autoscalingv2.HorizontalPodAutoscaler](c.Objects.List(kube.HorizontalPodAutoscaler, o.Ref.Namespace)) {
			target := hpa.Spec.ScaleTargetRef
			if apiserver.RefIn(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind(), hpa.Namespace, target.Name) == o.Ref && int64(hpa.Spec.MaxReplicas) > replicas {
				all = append(all, Autoscaled{o, hpa})
			}
		}
	}
	return all
}

func explainAutoscaler(hpa *autoscalingv2.HorizontalPodAutoscaler) Explanation {
	why := Explanation{Reason: state.MetricsUnavailable, Unknown: true}
	switch {
	case slices.ContainsFunc(hpa.Spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return m.Resource == nil && m.ContainerResource == nil }):
		why.Text = ": it needs a metric that only the real cluster has"
	case strings.Contains(hpa.Spec.ScaleTargetRef.APIVersion, ".") && hpa.Spec.ScaleTargetRef.Kind != rollout.Kind.Kind:
		why.Text = ": it scales a " + hpa.Spec.ScaleTargetRef.Kind + ", whose operator does not run here"
	default:
		why.Unknown, why.Remedy = false, "check scaleTargetRef, and give every container a request for the resource that is measured"
	}
	return why
}

// explainPods explains the first pod below a workload that is in trouble.
func (c Cluster) explainPods(workload apiserver.Object) Explanation {
	for level, depth := []apiserver.Object{workload}, 0; len(level) > 0 && depth < deepestOwners; depth++ {
		var below []apiserver.Object
		for _, object := range level {
			if pod, ok := object.(*corev1.Pod); ok {
				if why := c.explainPod(pod); why.Text != "" {
					why.Witness = apiserver.RefTo(pod)
					return why
				}
			}
			below = append(below, c.Objects.Owned(object.GetUID())...)
		}
		level = below
	}
	return Explanation{}
}

func (c Cluster) explainAbsenceOfPods(workload apiserver.Object) Explanation {
	for _, object := range append(c.Objects.Owned(workload.GetUID()), workload) {
		ref := apiserver.RefTo(object)
		for _, entry := range slices.Backward(c.Entries(ref)) {
			if reason, message := EventOf(entry); reason == "FailedCreate" {
				return Explanation{
					Text: ": its pods are refused: " + strings.TrimPrefix(message, "Error creating: "), Reason: state.PodsRefused, Witness: ref,
					Remedy: "change the pod template to meet the policy, quota or Pod Security level that the message names, or change that",
				}
			}
		}
	}
	return Explanation{}
}

func (c Cluster) explainPod(pod *corev1.Pod) Explanation {
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue, pod.Status.Phase == corev1.PodSucceeded:
			return Explanation{}
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			return c.explainUnschedulable(pod, condition.Message)
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		switch {
		case ended != nil && ended.ExitCode != 0:
			return Explanation{Text: fmt.Sprintf(": container %s exits with code %d (%s)", container.Name, ended.ExitCode, ended.Reason), Reason: state.ContainerFails}
		case waiting == nil:
		case slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason):
			return Explanation{
				Text: fmt.Sprintf(": the image %s cannot be pulled (%s)", container.Image, waiting.Reason), Remedy: "correct the image's name or tag",
				Reason: state.ImageNotPulled, Subject: container.Image,
			}
		case waiting.Message != "":
			return Explanation{Text: ": " + waiting.Message, Reason: state.ContainerWaits, Subject: waiting.Reason}
		}
	}
	switch {
	case len(pod.Spec.ReadinessGates) > 0 || pod.Spec.NodeName == "":
		return Explanation{Text: ": its pod waits for a controller or a scheduler that does not run here", Reason: state.ControllerAbsent, Unknown: true}
	case pod.DeletionTimestamp == nil:
		return Explanation{Text: ": its pod never becomes ready", Reason: state.PodNotReady}
	}
	return Explanation{}
}

// explainUnschedulable blames the pod if it has a claim that cannot bind, or asks for more than a node has. If
// it has any wish about its node, the real nodes may meet it.
func (c Cluster) explainUnschedulable(pod *corev1.Pod, message string) Explanation {
	message, _, _ = strings.Cut(message, " preemption:")
	why := Explanation{Text: ": its pod fits no node: " + message, Reason: state.Unschedulable}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		ref := apiserver.Ref{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}
		claim, _ := c.Objects.Get(ref).(*corev1.PersistentVolumeClaim)
		if claim == nil || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound && !c.bindsOnFirstConsumer(claim) {
			why.Reason, why.Subject, why.Related = state.ClaimUnbound, ref.Name, ref
			if claim != nil && claim.DeletionTimestamp == nil {
				ofClaim := c.explainClaim(&state.App{}, claim, func(apiserver.Ref) string { return "" })
				why.Unknown, why.Remedy = ofClaim.Unknown, ofClaim.Remedy
			}
			return why
		}
	}
	if c.RealNodes(c.Server) {
		return c.blameRealNodes(why, pod)
	}
	if why.Unknown = !c.KnownNodes && choosesNodes(&pod.Spec); why.Unknown {
		why.Remedy = "correct its selector or affinity, or describe the real nodes under assume.nodes in .gitopsim.yaml"
	}
	return why
}

func (c Cluster) bindsOnFirstConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class, _ := c.Objects.Get(assume.TargetOf("", assume.StorageClass, ptr.Deref(claim.Spec.StorageClassName, "")).Ref).(*storagev1.StorageClass)
	return claim.Spec.VolumeName == "" && class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// choosesNodes reports whether anything but its size could keep a pod off a node.
func choosesNodes(pod *corev1.PodSpec) bool {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for name := range container.Resources.Limits {
			if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
				return true
			}
		}
		if slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 }) {
			return true
		}
	}
	mountsClaim := slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.PersistentVolumeClaim != nil })
	return len(pod.NodeSelector) > 0 || pod.Affinity != nil || len(pod.TopologySpreadConstraints) > 0 || mountsClaim
}
