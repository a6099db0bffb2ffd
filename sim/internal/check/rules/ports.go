package rules

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// droppedPorts finds the ports that an edited Service has in git, and lacks in the cluster. A client-side
// diff or apply merges ports by number alone, so it takes 53/UDP for the 53/TCP that is already there. If the
// number is new, nothing that worked in the base is affected, and the finding is a warning.
func droppedPorts(c *Change) (found []Found) {
	for _, app := range c.Head.Apps {
		if _, exists := c.Head.Clusters[app.Server]; !exists || app.Role != state.Deployer || app.Unfinished {
			continue
		}
		for _, change := range c.editsOf(app.Ref).objects {
			o := change.after
			if o.Unstructured == nil || slices.ContainsFunc(app.Problems, func(p state.Problem) bool { return p.Object == o.Ref && isFailure(p) }) {
				continue
			}
			live, isService := c.Head.Live(state.Key{Server: app.Server, Ref: o.Ref}).(*corev1.Service)
			if !isService {
				continue
			}
			for _, port := range missingPorts(portsInGit(o), portsOf(live)) {
				inUse := slices.ContainsFunc(portsInGit(change.before), func(old servicePort) bool { return old.number == port.number })
				found = append(found, Found{app, state.Problem{
					Rule: state.DroppedPort, Warning: !inUse, Object: o.Ref, Subject: port.String(), Field: "spec.ports", Place: o.Place,
					Cause:  fmt.Sprintf("%s ends without the port %s, because a client-side apply merges ports by number alone", state.ShortName(o.Ref), port),
					Remedy: "annotate it with argocd.argoproj.io/sync-options: ServerSideApply=true",
				}})
			}
		}
	}
	return found
}

type servicePort struct {
	number   int32
	protocol corev1.Protocol
}

func (p servicePort) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

// missingPorts returns the desired ports that are not live, and whose number another desired port has too.
func missingPorts(desired, live []servicePort) (missing []servicePort) {
	for _, port := range desired {
		shared := slices.ContainsFunc(desired, func(other servicePort) bool { return other.number == port.number && other != port })
		if shared && !slices.Contains(live, port) {
			missing = append(missing, port)
		}
	}
	return missing
}

// portsInGit returns nothing for a manifest that is empty or malformed.
func portsInGit(o state.Object) []servicePort {
	var service corev1.Service
	if o.Unstructured == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &service) != nil {
		return nil
	}
	return portsOf(&service)
}

func portsOf(service *corev1.Service) (ports []servicePort) {
	for _, port := range service.Spec.Ports {
		ports = append(ports, servicePort{port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP)})
	}
	return ports
}
