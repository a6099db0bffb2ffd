package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// A running pod uses this much when no PodBehavior sets a load.
const (
	idleNanoCores = 1_000_000
	idleBytes     = 10 << 20
)

// Pods returns the source of a cluster's container logs and resource usage, which it derives from the
// kubelet's state. It may be called before the cluster's Server is set.
func Pods(cluster *kube.Cluster) apiserver.Pods { return &podRuntime{cluster: cluster} }

type podRuntime struct {
	cluster *kube.Cluster
	reader  *kubelet
}

func (p *podRuntime) kubelet() *kubelet {
	if p.reader == nil {
		p.reader = newKubelet(p.cluster.Env(controllerName, controllerName))
	}
	return p.reader
}

func (p *podRuntime) Usage(pod *corev1.Pod) map[string]corev1.ResourceList {
	k := p.kubelet()
	state, known := k.states.Get(pod.Namespace, pod.Name)
	if !known || pod.Status.Phase != corev1.PodRunning {
		return nil
	}
	resolved := k.behaviors.resolve(k.Env, pod)
	sharers, _ := k.loadSharers.Get("", resolved.Load.Source)
	return usage(pod, &state, resolved, sharers)
}

// usage returns what each running container uses. The pod's share of the CPU load goes to the container that
// the PodBehavior matched. The idle defaults go to the first running container.
func usage(pod *corev1.Pod, state *podState, resolved behavior.Resolved, sharers int) map[string]corev1.ResourceList {
	inits := len(pod.Spec.InitContainers)
	first := slices.IndexFunc(state.Containers[inits:], func(c containerState) bool { return c.Run.running() })
	if first < 0 {
		return nil
	}
	first += inits
	loaded, load := first, resource.NewScaledQuantity(idleNanoCores, resource.Nano)
	if resolved.Load.Source != "" && state.Deleted == nil {
		// Microcores are used because nanocores, the unit of the metrics API, would overflow for a huge load.
		loaded = resolved.Load.Container
		load = resource.NewScaledQuantity(resolved.Load.Total.ScaledValue(resource.Micro)/int64(max(sharers, 1)), resource.Micro)
	}
	all := make(map[string]corev1.ResourceList, len(state.Containers))
	for i, spec := range behavior.Containers(pod) {
		if !state.Containers[i].Run.running() {
			continue
		}
		var cpu, memory resource.Quantity
		if i == loaded {
			cpu = *load
		}
		if override := resolved.Containers[i].Memory; override != nil {
			memory = override.DeepCopy()
		} else if i == first {
			memory = *resource.NewQuantity(idleBytes, resource.BinarySI)
		}
		all[spec.Name] = corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}
	}
	return all
}

func (p *podRuntime) Log(pod *corev1.Pod, containerName string, previous bool) ([]apiserver.LogLine, error) {
	i := slices.IndexFunc(behavior.Containers(pod), func(c *corev1.Container) bool { return c.Name == containerName })
	if i < 0 {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", containerName, pod.Name))
	}
	if pod.Spec.NodeName == "" {
		return nil, nil
	}
	k := p.kubelet()
	var c containerState
	state, known := k.states.Get(pod.Namespace, pod.Name)
	if known {
		c = state.Containers[i]
	}
	r := c.Run
	if previous || !r.Begun {
		r = c.Previous
	}
	switch {
	case r.Begun:
		return state.log(r, c.Image, k.behaviors.resolve(k.Env, pod).Containers[i].Logs), nil
	case previous:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("previous terminated container %q in pod %q not found", containerName, pod.Name))
	}
	reason := c.waitingReason(len(pod.Spec.InitContainers))
	reason = cmp.Or(map[string]string{reasonPullFailed: "image can't be pulled", reasonPullBackOff: "trying and failing to pull image"}[reason], reason)
	return nil, apierrors.NewBadRequest(fmt.Sprintf("container %q in pod %q is waiting to start: %s", containerName, pod.Name, reason))
}

// log returns the lines that a PodBehavior gives or, if there are none, generated lines that describe the
// run.
func (state *podState) log(r containerRun, image string, configured []string) []apiserver.LogLine {
	var lines []apiserver.LogLine
	addLine := func(age time.Duration, text string) {
		lines = append(lines, apiserver.LogLine{Time: state.Scheduled.Add(age), Text: text})
	}
	if configured != nil {
		for _, text := range configured {
			addLine(r.Started, text)
		}
		return lines
	}
	addLine(r.Started, "started "+image+" (simulated: no container runs)")
	if r.WasReady {
		addLine(r.ReadyAt, "ready")
	}
	if state.Deleted != nil && (r.running() || r.Ended >= *state.Deleted) {
		addLine(*state.Deleted, "received SIGTERM, shutting down")
	}
	if r.Reason == reasonOOMKilled {
		addLine(r.Ended, "killed: out of memory")
	} else if r.ended() {
		addLine(r.Ended, fmt.Sprintf("exited with code %d", r.ExitCode))
	}
	return lines
}
