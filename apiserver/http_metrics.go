package apiserver

import (
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	quota "k8s.io/apiserver/pkg/quota/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

var metricsVersion = metrics.SchemeGroupVersion

// metricsWindow is the period over which metrics-server averages.
const metricsWindow = 15 * time.Second

func metricsResources() []metav1.APIResource {
	verbs := []string{"get", "list"}
	return []metav1.APIResource{
		{Name: "nodes", Kind: "NodeMetrics", Verbs: verbs},
		{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: verbs},
	}
}

// serveMetrics serves the metrics API, which kubectl top reads. The request's selectors apply to the pods or
// nodes that are measured.
func (c *httpCall) serveMetrics(req *request) error {
	measured := c.info.Resource
	if (measured != "pods" && measured != "nodes") || req.subresource != "" {
		return errNoRoute()
	}
	if req.verb != "get" && req.verb != "list" {
		return apierrors.NewMethodNotSupported(metrics.Resource(measured), req.verb)
	}
	req.resource = c.byResource(corev1.SchemeGroupVersion.WithResource(measured))
	s, err := c.readSelection(req)
	if err != nil {
		return err
	}
	var list, first runtime.Object
	if err := c.withLock(func() error {
		objects := s.filter(c.server.List(req.resource.Kind.GroupKind(), req.namespace))
		if measured == "pods" {
			list, first = c.server.measurePods(objects)
		} else {
			list, first = c.server.measureNodes(objects)
		}
		return nil
	}); err != nil {
		return err
	}
	kind := metricsVersion.WithKind(req.resource.Kind.Kind + "Metrics")
	switch {
	case req.name == "":
		first, kind.Kind = list, kind.Kind+"List"
	case first == nil:
		return apierrors.NewNotFound(metrics.Resource(measured), req.name)
	}
	first.GetObjectKind().SetGroupVersionKind(kind)
	return c.reply(http.StatusOK, first, true)
}

func (s *Server) usage(pod *corev1.Pod) map[string]corev1.ResourceList {
	if s.config.Pods == nil {
		return nil
	}
	return s.config.Pods.Usage(pod)
}

func (s *Server) measurement(of Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: of.GetName(), Namespace: of.GetNamespace(), Labels: of.GetLabels(), CreationTimestamp: s.now()}
}

// measurePods returns the metrics of the running pods as a list, and the first item of that list or nil.
func (s *Server) measurePods(pods []Object) (list, first runtime.Object) {
	items := []metrics.PodMetrics{}
	for _, object := range pods {
		pod := object.(*corev1.Pod)
		item := metrics.PodMetrics{ObjectMeta: s.measurement(pod), Timestamp: s.now(), Window: metav1.Duration{Duration: metricsWindow}}
		usage := s.usage(pod)
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if used, ok := usage[container.Name]; ok {
				item.Containers = append(item.Containers, metrics.ContainerMetrics{Name: container.Name, Usage: used.DeepCopy()})
			}
		}
		if item.Containers != nil {
			items = append(items, item)
		}
	}
	if len(items) > 0 {
		first = &items[0]
	}
	return &metrics.PodMetricsList{Items: items}, first
}

// measureNodes is like measurePods, but for nodes. A node's usage is the sum of its pods' usage.
func (s *Server) measureNodes(nodes []Object) (list, first runtime.Object) {
	byNode := map[string]corev1.ResourceList{}
	for _, object := range s.List(podKind, "") {
		pod := object.(*corev1.Pod)
		for _, used := range s.usage(pod) {
			byNode[pod.Spec.NodeName] = quota.Add(byNode[pod.Spec.NodeName], used)
		}
	}
	idle := corev1.ResourceList{corev1.ResourceCPU: resource.Quantity{}, corev1.ResourceMemory: resource.Quantity{}}
	items := []metrics.NodeMetrics{}
	for _, node := range nodes {
		items = append(items, metrics.NodeMetrics{
			ObjectMeta: s.measurement(node), Timestamp: s.now(), Window: metav1.Duration{Duration: metricsWindow},
			Usage: quota.Add(byNode[node.GetName()], idle),
		})
	}
	if len(items) > 0 {
		first = &items[0]
	}
	return &metrics.NodeMetricsList{Items: items}, first
}
