// Package apiservices reports whether the Service behind an aggregated API is available.
package apiservices

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const controllerName = "apiservice-availability-controller"

// Controller returns the controller that maintains the Available condition of APIServices that name a
// Service.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:         controllerName,
		FieldManager: "kube-apiserver",
		Watches:      []schema.GroupKind{{Group: registration.GroupName, Kind: "APIService"}, kube.Service, kube.EndpointSlice},
		New:          func(env *kube.Env) kube.Controller { return controller{env} },
	}
}

type controller struct{ *kube.Env }

func (c controller) Observe(change apiserver.Change) {
	service := change.Ref.Name
	switch object := change.Latest().(type) {
	case *registration.APIService:
		if object.Spec.Service != nil && change.Actor != controllerName {
			c.EnqueueAfter(change.Ref, 0)
		}
		return
	case *discoveryv1.EndpointSlice:
		service = object.Labels[discoveryv1.LabelServiceName]
	}
	for _, api := range index.APIsServedBy(c.Env, change.Ref.Namespace, service) {
		c.Enqueue(apiserver.RefTo(api))
	}
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	api := kube.Get[*registration.APIService](c.Env, ref)
	if api == nil || api.Spec.Service == nil {
		return nil
	}
	target := *api.Spec.Service
	service := kube.Get[*corev1.Service](c.Env, apiserver.RefIn(kube.Service, target.Namespace, target.Name))
	condition := registration.APIServiceCondition{Type: registration.Available, Status: registration.ConditionFalse, LastTransitionTime: c.Timestamp()}
	if condition.Reason, condition.Message = checkAvailability(target, service, index.SlicesOf(c.Env, target.Namespace, target.Name)); condition.Reason == reasonPassed {
		condition.Status = registration.ConditionTrue
	}
	if old := api.Status.Conditions; len(old) > 0 && old[0].Status == condition.Status {
		condition.LastTransitionTime = old[0].LastTransitionTime
	}
	api = api.DeepCopy()
	api.Status.Conditions = []registration.APIServiceCondition{condition}
	_, err := c.API.UpdateStatus(api)
	return err
}

const reasonPassed = "Passed"

func checkAvailability(target registration.ServiceReference, service *corev1.Service, endpoints []*discoveryv1.EndpointSlice) (reason, message string) {
	subject := fmt.Sprintf("service/%s in %q", target.Name, target.Namespace)
	if service == nil {
		return "ServiceNotFound", subject + " is not present"
	}
	if service.Spec.Type != corev1.ServiceTypeClusterIP {
		return reasonPassed, "all checks passed"
	}
	number := ptr.Deref(target.Port, 443)
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == number })
	if i < 0 {
		return "ServicePortError", fmt.Sprintf("%s is not listening on port %d", subject, number)
	}
	if len(endpoints) == 0 {
		return "EndpointsNotFound", "cannot find endpointslices for " + subject
	}
	portName := service.Spec.Ports[i].Name
	for _, slice := range endpoints {
		if slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool { return ptr.Deref(port.Name, "") == portName }) &&
			slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }) {
			return reasonPassed, "all checks passed"
		}
	}
	return "MissingEndpoints", fmt.Sprintf("endpointslices for %s have no addresses with port name %q", subject, portName)
}
