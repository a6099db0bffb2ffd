// Package endpoints maintains the Endpoints and EndpointSlices of Services that have a selector.
package endpoints

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	controllerName = "endpoint-controller"

	// batchPeriod is how long pod changes are collected, so that all the pods of a ReplicaSet becoming ready
	// cause one write.
	batchPeriod = 100 * time.Millisecond
)

// Controller returns a controller that does the work of Kubernetes' Endpoints and EndpointSlice controllers.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    controllerName,
		Watches: []schema.GroupKind{kube.Service, kube.Pod, kube.Endpoints, kube.EndpointSlice},
		New:     func(env *kube.Env) kube.Controller { return controller{env} },
	}
}

type controller struct{ *kube.Env }

func (c controller) Observe(change apiserver.Change) {
	if change.Actor == controllerName {
		return
	}
	switch object := change.Latest().(type) {
	case *corev1.Pod:
		old, _ := change.Old.(*corev1.Pod)
		pod, _ := change.New.(*corev1.Pod)
		if hasEndpoint(old) && hasEndpoint(pod) && sameEndpoint(old, pod) {
			return
		}
		for _, version := range []*corev1.Pod{old, pod} {
			if hasEndpoint(version) {
				for _, service := range index.ServicesSelecting(c.Env, version) {
					c.EnqueueAfter(apiserver.RefTo(service), batchPeriod)
				}
			}
		}
	case *corev1.Service:
		if change.New == nil {
			c.Enqueue(apiserver.RefIn(kube.Endpoints, object.Namespace, object.Name))
		} else if change.Subresource != "status" && len(object.Spec.Selector) > 0 {
			c.Enqueue(change.Ref)
		}
	case *corev1.Endpoints:
		c.Enqueue(apiserver.RefIn(kube.Service, object.Namespace, object.Name))
	case *discoveryv1.EndpointSlice:
		if object.Labels[discoveryv1.LabelManagedBy] == sliceManager {
			c.EnqueueAfter(apiserver.RefIn(kube.Service, object.Namespace, object.Labels[discoveryv1.LabelServiceName]), batchPeriod)
		}
	}
}

// sameEndpoint reports whether two versions of a pod result in the same endpoint.
func sameEndpoint(a, b *corev1.Pod) bool {
	return a.Status.PodIP == b.Status.PodIP && podutil.IsPodReady(a) == podutil.IsPodReady(b) &&
		a.DeletionTimestamp.IsZero() == b.DeletionTimestamp.IsZero() && labels.Equals(a.Labels, b.Labels)
}

// Reconcile is given either a Service or the Endpoints of a deleted Service. The garbage collector deletes
// the EndpointSlices of a deleted Service.
func (c controller) Reconcile(ref apiserver.Ref) error {
	service := kube.Get[*corev1.Service](c.Env, apiserver.RefIn(kube.Service, ref.Namespace, ref.Name))
	if ref.GroupKind() == kube.Endpoints && service == nil && c.API.Get(ref) != nil {
		return c.API.Delete(ref, metav1.DeleteOptions{})
	}
	if service == nil || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName || service.DeletionTimestamp != nil {
		return nil
	}
	if namespace := c.API.Get(apiserver.RefIn(kube.Namespace, "", ref.Namespace)); namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return nil
	}
	pods := kube.OfType[*corev1.Pod](c.API.Select(kube.Pod, service.Namespace, labels.ValidatedSetSelector(service.Spec.Selector)))
	groups := groupByPorts(service, pods)
	return errors.Join(c.writeEndpoints(endpointsFor(service, groups)), c.writeSlices(service, slicesFor(service, groups, c.zoneOf)))
}

func (c controller) zoneOf(nodeName string) string {
	if node := c.API.Get(apiserver.RefIn(kube.Node, "", nodeName)); node != nil {
		return node.GetLabels()[corev1.LabelTopologyZone]
	}
	return ""
}

func (c controller) writeEndpoints(desired *corev1.Endpoints) (err error) {
	switch stored := kube.Get[*corev1.Endpoints](c.Env, apiserver.RefIn(kube.Endpoints, desired.Namespace, desired.Name)); {
	case stored == nil:
		_, err = c.API.Create(desired)
	case !labels.Equals(stored.Labels, desired.Labels) || !equality.Semantic.DeepEqual(stored.Subsets, desired.Subsets):
		next := &corev1.Endpoints{ObjectMeta: *stored.ObjectMeta.DeepCopy(), Subsets: desired.Subsets}
		next.Labels = desired.Labels
		_, err = c.API.Update(next)
	}
	return err
}

// writeSlices makes the Service's EndpointSlices match the desired ones. It reuses existing slices, in order
// of name.
func (c controller) writeSlices(service *corev1.Service, desired []*discoveryv1.EndpointSlice) error {
	stored := slices.DeleteFunc(index.SlicesOf(c.Env, service.Namespace, service.Name), func(slice *discoveryv1.EndpointSlice) bool {
		return slice.Labels[discoveryv1.LabelManagedBy] != sliceManager || !metav1.IsControlledBy(slice, service) || slice.DeletionTimestamp != nil
	})
	errs := make([]error, max(len(stored), len(desired)))
	for i := range errs {
		switch {
		case i >= len(desired):
			errs[i] = c.API.Delete(apiserver.RefTo(stored[i]), metav1.DeleteOptions{})
		case i >= len(stored):
			_, errs[i] = c.API.Create(desired[i])
		case !sameSlice(stored[i], desired[i]):
			next := *desired[i]
			next.ObjectMeta = *stored[i].ObjectMeta.DeepCopy()
			next.Labels = desired[i].Labels
			_, errs[i] = c.API.Update(&next)
		}
	}
	return errors.Join(errs...)
}

func sameSlice(a, b *discoveryv1.EndpointSlice) bool {
	return labels.Equals(a.Labels, b.Labels) && equality.Semantic.DeepEqual(a.Ports, b.Ports) && equality.Semantic.DeepEqual(a.Endpoints, b.Endpoints)
}
