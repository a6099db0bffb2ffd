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
	delay = 2 * time.Second

	// ingressAddress is shared by all Ingresses. Load balancers get the addresses that follow it, in a range that
	// is reserved and never routed.
	ingressAddress = "198.18.0.1"
)

// Controller returns the controller that allocates the addresses.
func Controller() kube.Spec {
	return kube.Spec{
		Name:    "service-controller",
		Manager: "cloud-controller-manager",
		Watches: []schema.GroupKind{kube.Service, kube.Ingress, kube.ConfigMap},
		New:     func(env *kube.Env) kube.Controller { return giver{env, kube.Memory[netip.Addr](env, "last")} },
	}
}

type giver struct {
	*kube.Env
	last store.Records[netip.Addr]
}

func (g giver) Observe(change apiserver.Change) {
	objects := []apiserver.Object{change.New}
	if switches.Changed(change) {
		objects = slices.Concat(g.API.List(kube.Service, ""), g.API.List(kube.Ingress, ""))
	} else if change.New == nil {
		g.Cancel(change.Ref)
	}
	for _, object := range objects {
		if waits(object) && !switches.NoAddresses.On(g.Env) {
			g.Wake(apiserver.RefTo(object), delay)
		}
	}
}

func waits(object apiserver.Object) bool {
	switch o := object.(type) {
	case *corev1.Service:
		return o.Spec.Type == corev1.ServiceTypeLoadBalancer && len(o.Status.LoadBalancer.Ingress) == 0
	case *networkingv1.Ingress:
		return len(o.Status.LoadBalancer.Ingress) == 0
	}
	return false
}

func (g giver) Reconcile(ref apiserver.Ref) error {
	object := g.API.Get(ref)
	if !waits(object) || switches.NoAddresses.On(g.Env) {
		return nil
	}
	object = object.DeepCopyObject().(apiserver.Object)
	switch o := object.(type) {
	case *corev1.Service:
		o.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: g.addressFor(o).String()}}
		g.Event(o, corev1.EventTypeNormal, "EnsuredLoadBalancer", "Ensured load balancer")
	case *networkingv1.Ingress:
		o.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: ingressAddress}}
	}
	_, err := g.API.UpdateStatus(object)
	return err
}

func (g giver) addressFor(service *corev1.Service) netip.Addr {
	if asked, err := netip.ParseAddr(service.Spec.LoadBalancerIP); err == nil {
		return asked
	}
	last, given := g.last.Get("", "")
	if !given {
		last = netip.MustParseAddr(ingressAddress)
	}
	g.last.Put("", "", last.Next())
	return last.Next()
}
