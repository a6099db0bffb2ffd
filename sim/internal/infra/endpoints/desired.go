package endpoints

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	sliceManager = "endpointslice-controller.k8s.io"

	maxEndpointsPerSlice     = 100
	maxAddressesPerEndpoints = 1000
)

// portGroup is a set of pods for which a Service's target ports resolve to the same numbers.
type portGroup struct {
	targetPorts []int32 // in the order of the Service's ports; 0 if the pods have no port with that name
	pods        []*corev1.Pod
}

// hasEndpoint reports whether a pod, which may be nil, is listed as an endpoint, whether ready or not.
func hasEndpoint(pod *corev1.Pod) bool { return index.OccupiesNode(pod) && pod.Status.PodIP != "" }

func groupByPorts(service *corev1.Service, pods []*corev1.Pod) []portGroup {
	var groups []portGroup
	for _, pod := range pods {
		if !hasEndpoint(pod) {
			continue
		}
		targetPorts := make([]int32, len(service.Spec.Ports))
		for i, port := range service.Spec.Ports {
			targetPorts[i] = resolveTargetPort(pod, port)
		}
		if i := slices.IndexFunc(groups, func(g portGroup) bool { return slices.Equal(g.targetPorts, targetPorts) }); i >= 0 {
			groups[i].pods = append(groups[i].pods, pod)
		} else {
			groups = append(groups, portGroup{targetPorts, []*corev1.Pod{pod}})
		}
	}
	return groups
}

func resolveTargetPort(pod *corev1.Pod, port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal
	}
	for container := range podutil.ContainerIter(&pod.Spec, podutil.Containers|podutil.InitContainers) {
		for _, containerPort := range container.Ports {
			if containerPort.Name == port.TargetPort.StrVal && containerPort.Protocol == port.Protocol {
				return containerPort.ContainerPort
			}
		}
	}
	return 0
}

func (g portGroup) ports(service *corev1.Service) []corev1.EndpointPort {
	var ports []corev1.EndpointPort
	for i, port := range service.Spec.Ports {
		if g.targetPorts[i] != 0 {
			ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: g.targetPorts[i], Protocol: port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

func endpointsFor(service *corev1.Service, groups []portGroup) *corev1.Endpoints {
	endpoints := &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{
		Namespace: service.Namespace, Name: service.Name,
		Labels: labelsFor(service, labels.Set{"endpoints.kubernetes.io/managed-by": controllerName}),
	}}
	remaining, publishNotReady := maxAddressesPerEndpoints, service.Spec.PublishNotReadyAddresses
	for _, g := range groups {
		subset := corev1.EndpointSubset{Ports: g.ports(service)}
		if len(subset.Ports) == 0 && len(service.Spec.Ports) > 0 {
			continue
		}
		for _, pod := range g.pods {
			if remaining == 0 || (pod.DeletionTimestamp != nil && !publishNotReady) {
				continue
			}
			remaining--
			address := corev1.EndpointAddress{IP: pod.Status.PodIP, NodeName: new(pod.Spec.NodeName), Hostname: hostname(service, pod), TargetRef: referenceTo(pod)}
			if publishNotReady || podutil.IsPodReady(pod) {
				subset.Addresses = append(subset.Addresses, address)
			} else {
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 {
			endpoints.Subsets = append(endpoints.Subsets, subset)
		}
	}
	return endpoints
}

// slicesFor returns the desired EndpointSlices. There is always at least one, so that a Service with no pods
// can be distinguished from a Service that has not been reconciled yet.
func slicesFor(service *corev1.Service, groups []portGroup, zoneOf func(node string) string) []*discoveryv1.EndpointSlice {
	var all []*discoveryv1.EndpointSlice
	for _, g := range groups {
		for pods := range slices.Chunk(g.pods, maxEndpointsPerSlice) {
			slice := emptySlice(service)
			for _, port := range g.ports(service) {
				slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
			}
			for _, pod := range pods {
				slice.Endpoints = append(slice.Endpoints, endpointFor(service, pod, zoneOf(pod.Spec.NodeName)))
			}
			all = append(all, slice)
		}
	}
	if len(all) == 0 {
		all = append(all, emptySlice(service))
	}
	return all
}

func emptySlice(service *corev1.Service) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace, GenerateName: service.Name + "-",
			Labels:          labelsFor(service, labels.Set{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(service, kube.Service.WithVersion("v1"))},
		},
		AddressType: discoveryv1.AddressTypeIPv4,
	}
}

func endpointFor(service *corev1.Service, pod *corev1.Pod, zone string) discoveryv1.Endpoint {
	serving, terminating := podutil.IsPodReady(pod), pod.DeletionTimestamp != nil
	ready := service.Spec.PublishNotReadyAddresses || (serving && !terminating)
	endpoint := discoveryv1.Endpoint{
		Addresses:  []string{pod.Status.PodIP},
		Conditions: discoveryv1.EndpointConditions{Ready: &ready, Serving: &serving, Terminating: &terminating},
		NodeName:   new(pod.Spec.NodeName),
		TargetRef:  referenceTo(pod),
	}
	if zone != "" {
		endpoint.Zone = &zone
	}
	if host := hostname(service, pod); host != "" {
		endpoint.Hostname = &host
	}
	return endpoint
}

func labelsFor(service *corev1.Service, own labels.Set) labels.Set {
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		own[corev1.IsHeadlessService] = ""
	}
	return labels.Merge(service.Labels, own)
}

func hostname(service *corev1.Service, pod *corev1.Pod) string {
	if pod.Spec.Subdomain != service.Name {
		return ""
	}
	return pod.Spec.Hostname
}

func referenceTo(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: kube.Pod.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}
