// Package index defines the index terms with which the infrastructure controllers find objects without
// listing a whole kind, and the lookups that use those terms.
package index

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/ephemeral"
	registration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	termPodOnNode       = "pod-on-node:"
	termPodUsesClaim    = "pod-uses-claim:"
	termPodHostPort     = "pod-holds-port:"
	termPodAntiAffinity = "pod-repels-in:" // followed by a namespace, or by nothing if the pod's term names or selects namespaces
	termServiceSelects  = "service-selects:"
	termSliceOf         = "slice-of:"
	termTokenOf         = "token-of:"
	termVolumeFor       = "volume-for:" // followed by a claim, or by nothing if the volume is free
	termAPIServedBy     = "api-served-by:"
	termClaimUnbound    = "claim-unbound"
	termRoleAggregates  = "role-aggregates"
)

// Terms returns the index terms of an object.
func Terms(object apiserver.Object) []string {
	switch o := object.(type) {
	case *corev1.Pod:
		return podTerms(o)
	case *corev1.Service:
		// A selected pod has every label in the selector, so it is enough to index one of them.
		if len(o.Spec.Selector) > 0 {
			key := slices.Min(slices.Collect(maps.Keys(o.Spec.Selector)))
			return []string{termServiceSelects + o.Namespace + "/" + key + "=" + o.Spec.Selector[key]}
		}
	case *discoveryv1.EndpointSlice:
		return []string{termSliceOf + o.Namespace + "/" + o.Labels[discoveryv1.LabelServiceName]}
	case *corev1.Secret:
		if o.Type == corev1.SecretTypeServiceAccountToken {
			return []string{termTokenOf + o.Namespace + "/" + o.Annotations[corev1.ServiceAccountNameKey]}
		}
	case *corev1.PersistentVolume:
		if claim := o.Spec.ClaimRef; claim != nil {
			return []string{termVolumeFor + claim.Namespace + "/" + claim.Name}
		}
		return []string{termVolumeFor}
	case *corev1.PersistentVolumeClaim:
		if o.Status.Phase != corev1.ClaimBound {
			return []string{termClaimUnbound}
		}
	case *registration.APIService:
		if service := o.Spec.Service; service != nil {
			return []string{termAPIServedBy + service.Namespace + "/" + service.Name}
		}
	case *rbacv1.ClusterRole:
		if o.AggregationRule != nil {
			return []string{termRoleAggregates}
		}
	}
	return nil
}

func podTerms(pod *corev1.Pod) []string {
	var terms []string
	for _, claim := range ClaimsOf(pod) {
		terms = append(terms, termPodUsesClaim+pod.Namespace+"/"+claim)
	}
	if pod.Spec.NodeName != "" {
		terms = append(terms, termPodOnNode+pod.Spec.NodeName)
	}
	if !OccupiesNode(pod) {
		return terms
	}
	for _, port := range HostPorts(pod) {
		terms = append(terms, termPodHostPort+strconv.Itoa(int(port.HostPort)))
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
				terms = append(terms, termPodAntiAffinity+pod.Namespace)
			} else {
				terms = append(terms, termPodAntiAffinity)
			}
		}
	}
	return terms
}

// Finished reports whether a pod will never run again.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// OccupiesNode reports whether a pod, which may be nil, is bound to a node and has not finished.
func OccupiesNode(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !Finished(pod)
}

// ClaimsOf returns the names of the claims that a pod mounts, including those of its ephemeral volumes.
func ClaimsOf(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, ephemeral.VolumeClaimName(pod, volume))
		}
	}
	return names
}

// HostPorts returns the container ports of a pod that have a hostPort.
func HostPorts(pod *corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for i := range pod.Spec.Containers {
		for _, port := range pod.Spec.Containers[i].Ports {
			if port.HostPort != 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// PodsOn returns the pods that are bound to a node.
func PodsOn(env *kube.Env, node string) []*corev1.Pod {
	return find[*corev1.Pod](env, termPodOnNode+node)
}

// PodsUsing returns the pods that mount a claim.
func PodsUsing(env *kube.Env, namespace, claim string) []*corev1.Pod {
	return find[*corev1.Pod](env, termPodUsesClaim+namespace+"/"+claim)
}

// PodsWithHostPort returns the pods that use a host port number, on any node.
func PodsWithHostPort(env *kube.Env, port int32) []*corev1.Pod {
	return find[*corev1.Pod](env, termPodHostPort+strconv.Itoa(int(port)))
}

// PodsWithAntiAffinity returns the scheduled pods whose required anti-affinity may apply to pods in a
// namespace.
func PodsWithAntiAffinity(env *kube.Env, namespace string) []*corev1.Pod {
	return append(find[*corev1.Pod](env, termPodAntiAffinity+namespace), find[*corev1.Pod](env, termPodAntiAffinity)...)
}

// ServicesSelecting returns the Services whose selector matches a pod.
func ServicesSelecting(env *kube.Env, pod *corev1.Pod) []*corev1.Service {
	var services []*corev1.Service
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		for _, service := range find[*corev1.Service](env, termServiceSelects+pod.Namespace+"/"+key+"="+pod.Labels[key]) {
			if labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				services = append(services, service)
			}
		}
	}
	return services
}

// SlicesOf returns a Service's EndpointSlices, whoever manages them.
func SlicesOf(env *kube.Env, namespace, service string) []*discoveryv1.EndpointSlice {
	return find[*discoveryv1.EndpointSlice](env, termSliceOf+namespace+"/"+service)
}

// TokensOf returns a service account's token Secrets.
func TokensOf(env *kube.Env, namespace, account string) []*corev1.Secret {
	return find[*corev1.Secret](env, termTokenOf+namespace+"/"+account)
}

// VolumesFor returns the volumes that are reserved for, or bound to, a claim of that name.
func VolumesFor(env *kube.Env, namespace, claim string) []*corev1.PersistentVolume {
	return find[*corev1.PersistentVolume](env, termVolumeFor+namespace+"/"+claim)
}

// FreeVolumes returns the volumes that have no claimRef.
func FreeVolumes(env *kube.Env) []*corev1.PersistentVolume {
	return find[*corev1.PersistentVolume](env, termVolumeFor)
}

// UnboundClaims returns the claims that are Pending or Lost.
func UnboundClaims(env *kube.Env) []*corev1.PersistentVolumeClaim {
	return find[*corev1.PersistentVolumeClaim](env, termClaimUnbound)
}

// AggregatingRoles returns the ClusterRoles that have an aggregation rule.
func AggregatingRoles(env *kube.Env) []*rbacv1.ClusterRole {
	return find[*rbacv1.ClusterRole](env, termRoleAggregates)
}

// APIsServedBy returns the APIServices that name a Service.
func APIsServedBy(env *kube.Env, namespace, service string) []*registration.APIService {
	return find[*registration.APIService](env, termAPIServedBy+namespace+"/"+service)
}

func find[T apiserver.Object](env *kube.Env, term string) []T {
	return kube.OfType[T](env.API.Indexed(term))
}
