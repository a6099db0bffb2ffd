// Package addresses gives LoadBalancer Services and Ingresses an address, as a cloud provider and an ingress
// controller would.
package addresses

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

const (
	allocationDelay = 2 * time.Second

	// ingressAddress is shared by all Ingresses. Load balancers get the addresses that follow it, in a range that
	// is reserved and never routed.
	ingressAddress = "198.18.0.1"
)

// Controller returns the controller that allocates the addresses.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:         "service-controller",
		FieldManager: "cloud-controller-manager",
		Watches:      []schema.GroupKind{kube.Service, kube.Ingress, kube.ConfigMap},
		New: func(env *kube.Env) kube.Controller {
			return addressAllocator{env, kube.StateTable[netip.Addr](env, "last")}
		},
	}
}

type addressAllocator struct {
	*kube.Env
	lastAddress store.Records[netip.Addr]
}

func (a addressAllocator) Observe(change apiserver.Change) {
	objects := []apiserver.Object{change.New}
	if switches.Changed(change) {
		objects = slices.Concat(a.API.List(kube.Service, ""), a.API.List(kube.Ingress, ""))
	} else if change.New == nil {
		a.Cancel(change.Ref)
	}
	for _, object := range objects {
		if needsAddress(object) && !switches.NoAddresses.Enabled(a.Env) {
			a.EnqueueAfter(apiserver.RefTo(object), allocationDelay)
		}
	}
}

func needsAddress(object apiserver.Object) bool {
	switch o := object.(type) {
	case *corev1.Service:
		return o.Spec.Type == corev1.ServiceTypeLoadBalancer && len(o.Status.LoadBalancer.Ingress) == 0
	case *networkingv1.Ingress:
		return len(o.Status.LoadBalancer.Ingress) == 0
	}
	return false
}

func (a addressAllocator) Reconcile(ref apiserver.Ref) error {
	object := a.API.Get(ref)
	if !needsAddress(object) || switches.NoAddresses.Enabled(a.Env) {
		return nil
	}
	object = object.DeepCopyObject().(apiserver.Object)
	switch o := object.(type) {
	case *corev1.Service:
		o.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: a.addressFor(o).String()}}
		a.Event(o, corev1.EventTypeNormal, "EnsuredLoadBalancer", "Ensured load balancer")
	case *networkingv1.Ingress:
		o.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: ingressAddress}}
	}
	_, err := a.API.UpdateStatus(object)
	return err
}

func (a addressAllocator) addressFor(service *corev1.Service) netip.Addr {
	if requested, err := netip.ParseAddr(service.Spec.LoadBalancerIP); err == nil {
		return requested
	}
	last, found := a.lastAddress.Get("", "")
	if !found {
		last = netip.MustParseAddr(ingressAddress)
	}
	a.lastAddress.Put("", "", last.Next())
	return last.Next()
}
