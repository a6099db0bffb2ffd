// Package kubelet simulates the lifecycle of each pod on its node, as the PodBehaviors describe it. It also
// provides logs and resource usage, although no container runs.
//
// A pod is synced in three steps: planFor turns its PodBehaviors into a podPlan, advance moves its stored
// podState along that plan, and writeStatus turns the state into a pod status.
package kubelet

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/nodes"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

const controllerName = "kubelet"

// Controller returns a single controller that acts as the kubelet of every node.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:         controllerName,
		FieldManager: controllerName,
		Watches:      []schema.GroupKind{kube.Pod, kube.PodBehavior, kube.Node, kube.ConfigMap, kube.Secret, kube.PersistentVolumeClaim},
		New:          func(env *kube.Env) kube.Controller { return newKubelet(env) },
	}
}

type kubelet struct {
	*kube.Env
	behaviors      behaviorCache
	lastConditions []corev1.PodCondition

	states          store.Records[podState]
	blocked         store.Records[bool] // the pods that wait for a ConfigMap, a Secret or a claim
	loadSharers     store.Records[int]  // for each PodBehavior, how many running pods share its load
	failTimesCounts store.Records[int]  // for each PodBehavior, how many pods have counted towards its failTimes
	lastIP          store.Records[netip.Addr]
}

func newKubelet(env *kube.Env) *kubelet {
	return &kubelet{
		Env:             env,
		states:          kube.StateTable[podState](env, "lives"),
		blocked:         kube.StateTable[bool](env, "blocked"),
		loadSharers:     kube.StateTable[int](env, "sharers"),
		failTimesCounts: kube.StateTable[int](env, "spoiled"),
		lastIP:          kube.StateTable[netip.Addr](env, "last-ip"),
	}
}

func (k *kubelet) Observe(change apiserver.Change) {
	switch object := change.Latest().(type) {
	case *corev1.Pod:
		if change.New == nil {
			k.forget(change.Ref)
		} else if object.Spec.NodeName != "" && change.Actor != controllerName {
			k.Enqueue(change.Ref)
		}
	case *corev1.Node:
		if old, _ := change.Old.(*corev1.Node); nodes.Ready(object) && !nodes.Ready(old) {
			for _, pod := range index.PodsOn(k.Env, object.Name) {
				k.Enqueue(apiserver.RefTo(pod))
			}
		}
	case *corev1.ConfigMap, *corev1.Secret, *corev1.PersistentVolumeClaim:
		namespace := change.Ref.Namespace
		if switches.Changed(change) {
			namespace = ""
		}
		for key := range k.blocked.All(namespace) {
			k.Enqueue(apiserver.RefIn(kube.Pod, key.Namespace, key.Name))
		}
	default:
		k.observeBehavior(change)
	}
}

func (k *kubelet) forget(ref apiserver.Ref) {
	if state, ok := k.states.Get(ref.Namespace, ref.Name); ok {
		k.setLoadSource(&state, "")
		k.states.Delete(ref.Namespace, ref.Name)
		k.blocked.Delete(ref.Namespace, ref.Name)
	}
	k.Cancel(ref)
}

func (k *kubelet) Reconcile(ref apiserver.Ref) error {
	if ref.GroupKind() == kube.PodBehavior {
		k.reconcileBehavior(ref)
		return nil
	}
	pod := kube.Get[*corev1.Pod](k.Env, ref)
	if pod == nil || pod.Spec.NodeName == "" {
		return nil
	}
	node := kube.Get[*corev1.Node](k.Env, apiserver.RefIn(kube.Node, "", pod.Spec.NodeName))
	if !nodes.Ready(node) {
		return nil // the node's kubelet is down
	}
	if !index.Finished(pod) {
		if stopped, err := k.syncPod(pod, nodes.Address(node)); err != nil || !stopped {
			return err
		}
	} else if state, ok := k.states.Get(ref.Namespace, ref.Name); ok && state.LoadSource != "" {
		k.setLoadSource(&state, "") // another client wrote the final phase
		k.states.Put(ref.Namespace, ref.Name, state)
	}
	if pod.DeletionTimestamp == nil {
		return nil
	}
	return k.API.Delete(ref, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}

// syncPod advances a pod to the present, and reports whether all its containers have stopped permanently.
func (k *kubelet) syncPod(pod *corev1.Pod, hostIP string) (stopped bool, err error) {
	resolved := k.behaviors.resolve(k.Env, pod)
	p := planFor(pod, resolved)
	state, known := k.states.Get(pod.Namespace, pod.Name)
	if !known {
		state = podState{Scheduled: k.Now(), Containers: make([]containerState, len(p.containers))}
	}
	k.countEarlierPods(&state, p)
	k.noticeUnmodelled(pod)

	s := advance(pod, p, state, clusterDependencies{k.Env, pod}, k.Now())
	if pod.Spec.HostNetwork {
		s.state.IP = hostIP
	} else if s.state.Mounted && s.state.IP == "" {
		s.state.IP = k.nextIP()
	}
	k.saveState(s, resolved.Load.Source)
	for _, e := range s.events {
		k.ContainerEvent(pod, e.fieldPath, e.eventType, e.reason, e.message)
	}
	for _, t := range s.timers {
		if t.routine {
			k.EnqueuePeriodic(apiserver.RefTo(pod), t.at-s.age)
		} else {
			k.EnqueueAfter(apiserver.RefTo(pod), t.at-s.age)
		}
	}
	if pod.DeletionTimestamp != nil && len(pod.Finalizers) == 0 {
		return s.state.Stopped, nil // the pod is removed as soon as it stops, so nobody would see the status
	}
	next := *pod // a shallow copy is enough: writeStatus replaces fields and modifies none in place
	s.writeStatus(&next.Status, hostIP)
	if next.Status.Phase != pod.Status.Phase || next.Status.HostIP != pod.Status.HostIP || !equality.Semantic.DeepEqual(&next.Status, &pod.Status) {
		k.shareConditions(&next.Status)
		err = k.API.ReportStatus(&next)
	}
	return s.state.Stopped, err
}

// shareConditions saves memory, by giving a status the list of conditions of the last pod if the two are equal. The
// replicas of a workload usually start together.
func (k *kubelet) shareConditions(status *corev1.PodStatus) {
	if slices.Equal(status.Conditions, k.lastConditions) {
		status.Conditions = k.lastConditions
	}
	k.lastConditions = status.Conditions
}

// saveState stores the pod's state, and updates the tables that are derived from it. load names the
// PodBehavior whose load applies to the pod.
func (k *kubelet) saveState(s *podSync, load string) {
	pod, state := s.pod, &s.state
	if pod.DeletionTimestamp != nil || !slices.ContainsFunc(state.Containers[s.plan.inits:], func(c containerState) bool { return c.Run.running() }) {
		load = ""
	}
	k.setLoadSource(state, load)
	k.states.Put(pod.Namespace, pod.Name, *state)
	if state.missingDependency() {
		k.blocked.Put(pod.Namespace, pod.Name, true)
	} else {
		k.blocked.Delete(pod.Namespace, pod.Name)
	}
}

// setLoadSource counts a pod among those that share the named PodBehavior's load, and no longer among those
// of the previous one. An empty name means no load.
func (k *kubelet) setLoadSource(state *podState, load string) {
	add := func(behavior string, delta int) {
		if count, _ := k.loadSharers.Get("", behavior); count+delta > 0 {
			k.loadSharers.Put("", behavior, count+delta)
		} else {
			k.loadSharers.Delete("", behavior)
		}
	}
	if state.LoadSource != load && state.LoadSource != "" {
		add(state.LoadSource, -1)
	}
	if state.LoadSource != load && load != "" {
		add(load, 1)
	}
	state.LoadSource = load
}

// nextIP allocates pod IPs upwards from 10.244.0.1, and wraps around within 10.128.0.0/9.
func (k *kubelet) nextIP() string {
	ip, ok := k.lastIP.Get("", "")
	if !ok {
		ip = netip.AddrFrom4([4]byte{10, 244, 0, 0})
	}
	if ip = ip.Next(); ip.As4()[0] != 10 {
		ip = netip.AddrFrom4([4]byte{10, 128, 0, 1})
	}
	k.lastIP.Put("", "", ip)
	return ip.String()
}

func (k *kubelet) noticeUnmodelled(pod *corev1.Pod) {
	ref := apiserver.RefTo(pod)
	if len(unmetReadinessGates(pod)) > 0 {
		k.Notice(ref, "has a readiness gate whose condition no simulated controller sets; set the condition in the pod's status yourself")
	}
	if len(pod.Spec.EphemeralContainers) > 0 {
		k.Notice(ref, "has an ephemeral container, which is not modelled and never starts")
	}
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.RestartPolicy != nil }) {
		k.Notice(ref, "has a container with its own restartPolicy, which is not modelled; the pod's restartPolicy is used")
	}
}
