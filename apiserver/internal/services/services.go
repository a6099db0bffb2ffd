// Package services allocates cluster IPs and node ports to Services, as a single-stack IPv4 cluster does. The
// stored Services are the only record of what is in use, so there is no allocator state to save or repair.
package services

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/utils/ptr"
)

// The first addresses and ports of each range are reserved for Services that request them explicitly.
const (
	addressRange      = "10.96.0.0/16"
	reservedAddresses = 257
	addresses         = 1<<16 - 1

	firstPort     = 30000
	reservedPorts = 86
	ports         = 2768
)

// Allocations lists the cluster IPs and node ports that a Service uses.
func Allocations(service *corev1.Service) []string {
	var claims []string
	for _, ip := range service.Spec.ClusterIPs {
		if ip != corev1.ClusterIPNone {
			claims = append(claims, ip)
		}
	}
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			claims = append(claims, portClaim(port.NodePort))
		}
	}
	if port := service.Spec.HealthCheckNodePort; port != 0 {
		claims = append(claims, portClaim(port))
	}
	return claims
}

func portClaim(port int32) string { return ":" + strconv.Itoa(int(port)) }

// Allocator allocates the cluster IP and node ports of one Service.
type Allocator struct {
	// Taken reports whether another Service uses an IP or port, in the format of [Claims].
	Taken func(claim string) bool
	Rand  func() uint64
}

// Allocate fills in the IPs, IP families and ports that a Service leaves unset. An update keeps the values of
// old, which is nil for a new Service.
func (a Allocator) Allocate(service, old *core.Service) error {
	if old != nil {
		keepAllocated(&service.Spec, &old.Spec)
	}
	if spec := &service.Spec; spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if service.Spec.Type == core.ServiceTypeExternalName {
		service.Spec.InternalTrafficPolicy = nil
		return nil
	}
	errs := chooseFamilies(service, old)
	if len(errs) == 0 && (old == nil || old.Spec.Type == core.ServiceTypeExternalName) {
		errs = a.allocateAddress(&service.Spec)
	}
	if len(errs) == 0 {
		errs = a.allocatePorts(&service.Spec)
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(core.Kind("Service"), service.Name, errs)
	}
	return nil
}

// keepAllocated copies the allocated IPs and ports that an update omits from the old spec.
func keepAllocated(spec, old *core.ServiceSpec) {
	if spec.Type != core.ServiceTypeExternalName && spec.ClusterIP == "" {
		spec.ClusterIP = old.ClusterIP
	}
	switch {
	case spec.ClusterIP == old.ClusterIP && len(spec.ClusterIPs) == 0:
		spec.ClusterIPs = old.ClusterIPs
	case spec.ClusterIP != old.ClusterIP && slices.Equal(spec.ClusterIPs, old.ClusterIPs):
		spec.ClusterIPs = nil // the client changed only clusterIP, so clusterIPs is derived from it again
	}
	if wantsHealthPort(spec) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = old.HealthCheckNodePort
	}
	if !wantsNodePorts(spec) || !wantsNodePorts(old) {
		return
	}
	requested := slices.Clone(spec.Ports)
	for i := range spec.Ports {
		for _, before := range old.Ports {
			moved := slices.ContainsFunc(requested, func(p core.ServicePort) bool { return p.NodePort == before.NodePort })
			if port := &spec.Ports[i]; port.NodePort == 0 && port.Name == before.Name && !moved {
				port.NodePort = before.NodePort
			}
		}
	}
}

func wantsNodePorts(spec *core.ServiceSpec) bool {
	return spec.Type == core.ServiceTypeNodePort ||
		(spec.Type == core.ServiceTypeLoadBalancer && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true))
}

func wantsHealthPort(spec *core.ServiceSpec) bool {
	return spec.Type == core.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == core.ServiceExternalTrafficPolicyLocal
}

// chooseFamilies sets ipFamilyPolicy and ipFamilies. A headless Service without a selector takes no address
// from the cluster, so it is the only Service that may have both families.
func chooseFamilies(service, old *core.Service) field.ErrorList {
	spec, path := &service.Spec, field.NewPath("spec")
	needsNoAddress := spec.ClusterIP == core.ClusterIPNone && len(spec.Selector) == 0
	switch {
	case spec.IPFamilyPolicy != nil:
	case old != nil && old.Spec.IPFamilyPolicy != nil:
		spec.IPFamilyPolicy = old.Spec.IPFamilyPolicy
	case needsNoAddress:
		spec.IPFamilyPolicy = ptr.To(core.IPFamilyPolicyRequireDualStack)
	default:
		spec.IPFamilyPolicy = ptr.To(core.IPFamilyPolicySingleStack)
	}
	if errs := validation.ValidateServiceClusterIPsRelatedFields(service, old); len(errs) > 0 {
		return errs
	}
	policy := *spec.IPFamilyPolicy
	var errs field.ErrorList
	if policy == core.IPFamilyPolicySingleStack && len(spec.ClusterIPs) == 2 {
		errs = append(errs, field.Invalid(path.Child("ipFamilyPolicy"), policy, "must be 'RequireDualStack' or 'PreferDualStack' when multiple cluster IPs are specified"))
	}
	if policy == core.IPFamilyPolicySingleStack && len(spec.IPFamilies) == 2 {
		errs = append(errs, field.Invalid(path.Child("ipFamilyPolicy"), policy, "must be 'RequireDualStack' or 'PreferDualStack' when multiple IP families are specified"))
	}
	if !needsNoAddress {
		errs = append(errs, onlyIPv4(spec)...)
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []core.IPFamily{core.IPv4Protocol}
	}
	if needsNoAddress && len(spec.IPFamilies) == 1 && policy != core.IPFamilyPolicySingleStack {
		other := map[core.IPFamily]core.IPFamily{core.IPv4Protocol: core.IPv6Protocol, core.IPv6Protocol: core.IPv4Protocol}
		spec.IPFamilies = append(spec.IPFamilies, other[spec.IPFamilies[0]])
	}
	return errs
}

func onlyIPv4(spec *core.ServiceSpec) (errs field.ErrorList) {
	path := field.NewPath("spec")
	for i, ip := range spec.ClusterIPs {
		if address, err := netip.ParseAddr(ip); err == nil && address.Is6() && i >= len(spec.IPFamilies) {
			return field.ErrorList{field.Invalid(path.Child("clusterIPs").Index(i), spec.ClusterIPs, "IPv6 is not configured on this cluster")}
		}
	}
	if *spec.IPFamilyPolicy == core.IPFamilyPolicyRequireDualStack {
		errs = append(errs, field.Invalid(path.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, "this cluster is not configured for dual-stack services"))
	}
	if i := slices.Index(spec.IPFamilies, core.IPv6Protocol); i >= 0 {
		errs = append(errs, field.Invalid(path.Child("ipFamilies").Index(i), core.IPv6Protocol, "not configured on this cluster"))
	}
	return errs
}

func (a Allocator) allocateAddress(spec *core.ServiceSpec) field.ErrorList {
	network := netip.MustParsePrefix(addressRange)
	refuse := func(why string) field.ErrorList {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "clusterIPs"), spec.ClusterIPs, why)}
	}
	switch requested, _ := netip.ParseAddr(spec.ClusterIP); {
	case spec.ClusterIP == core.ClusterIPNone:
		return nil
	case spec.ClusterIP == "":
	case !network.Contains(requested) || requested == network.Addr():
		return refuse(fmt.Sprintf("failed to allocate IP %s: the provided network does not match the current range", spec.ClusterIP))
	case a.Taken(spec.ClusterIP):
		return refuse(fmt.Sprintf("failed to allocate IP %s: provided IP is already allocated", spec.ClusterIP))
	default:
		return nil
	}
	address := func(offset int) string {
		bytes := network.Addr().As4()
		bytes[2], bytes[3] = byte(offset>>8), byte(offset)
		return netip.AddrFrom4(bytes).String()
	}
	offset, ok := a.pick(reservedAddresses, addresses, func(offset int) bool { return !a.Taken(address(offset)) })
	if !ok {
		return refuse("failed to allocate a serviceIP: range is full")
	}
	spec.ClusterIP, spec.ClusterIPs = address(offset), []string{address(offset)}
	return nil
}

func (a Allocator) allocatePorts(spec *core.ServiceSpec) field.ErrorList {
	if spec.Type != core.ServiceTypeNodePort && spec.Type != core.ServiceTypeLoadBalancer {
		return nil
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		if port.NodePort == 0 && !wantsNodePorts(spec) {
			continue
		}
		// Ports with the same number and different protocols share a node port.
		samePort := slices.IndexFunc(spec.Ports, func(p core.ServicePort) bool { return p.Port == port.Port && p.NodePort != 0 })
		if port.NodePort == 0 && samePort >= 0 {
			port.NodePort = spec.Ports[samePort].NodePort
		}
		if why := a.allocatePort(&port.NodePort, spec); why != "" {
			return field.ErrorList{field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort, why)}
		}
	}
	if wantsHealthPort(spec) {
		if why := a.allocatePort(&spec.HealthCheckNodePort, spec); why != "" {
			return field.ErrorList{field.Invalid(field.NewPath("spec", "healthCheckNodePort"), spec.HealthCheckNodePort, why)}
		}
	}
	return nil
}

// allocatePort checks a requested node port, or chooses a port if it is zero. It returns the reason for a
// failure, or "".
func (a Allocator) allocatePort(port *int32, spec *core.ServiceSpec) string {
	switch {
	case *port == 0:
	case *port < firstPort || *port >= firstPort+ports:
		return fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstPort, firstPort+ports-1)
	case a.Taken(portClaim(*port)):
		return "provided port is already allocated"
	default:
		return ""
	}
	offset, ok := a.pick(reservedPorts, ports, func(offset int) bool {
		candidate := int32(firstPort + offset)
		own := slices.ContainsFunc(spec.Ports, func(p core.ServicePort) bool { return p.NodePort == candidate })
		return !own && candidate != spec.HealthCheckNodePort && !a.Taken(portClaim(candidate))
	})
	if !ok {
		return "failed to allocate a nodePort: range is full"
	}
	*port = int32(firstPort + offset)
	return ""
}

// pick returns a free number in [low, high). It searches from a random starting point.
func (a Allocator) pick(low, high int, free func(int) bool) (int, bool) {
	size := high - low
	start := int(a.Rand() % uint64(size))
	for step := range size {
		if candidate := low + (start+step)%size; free(candidate) {
			return candidate, true
		}
	}
	return 0, false
}
