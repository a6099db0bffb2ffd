package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// link is a reference from one object to something else, which neither the API server nor a health check verifies.
type link struct {
	sort linkSort
	// target says what is referred to, for example `Service web` or `the port http`.
	target string
	holds  bool
	// field is where the reference is written, and to is the object that it leads to, if it is known.
	field string
	to    apiserver.Ref
	// lack says what is wrong if the link does not hold. It continues a sentence that starts with the object.
	lack string
	// undeclared is true for a port number that no container lists. A container may listen on it all the same.
	undeclared bool
}

type linkSort string

const (
	toPods       linkSort = "pods"
	toTargetPort linkSort = "target port"
	toBackend    linkSort = "backend"
	toClass      linkSort = "class"
	toGateway    linkSort = "gateway"
	toProbePort  linkSort = "probe port"
	toObject     linkSort = "object"
)

// clusterInGit is one cluster as it will be once every sync has finished: git's objects, over what is live.
type clusterInGit struct {
	snapshot *state.Snapshot
	server   string
	// workloads has the pod templates, by namespace.
	workloads map[string][]state.Object
	// gone has the live objects that a waiting sync will prune.
	gone map[apiserver.Ref]bool
	// outsideGit has the objects that links lead to, and that do not exist here. It is filled in when first needed.
	outsideGit map[apiserver.Ref]bool
}

func newClusterInGit(s *state.Snapshot, server string, gone map[apiserver.Ref]bool) *clusterInGit {
	c := &clusterInGit{snapshot: s, server: server, workloads: map[string][]state.Object{}, gone: gone}
	for _, app := range s.Apps {
		for _, o := range app.Objects {
			if app.Server == server && o.Pod != nil && o.Hook == "" {
				c.workloads[o.Ref.Namespace] = append(c.workloads[o.Ref.Namespace], o)
			}
		}
	}
	cluster := s.Clusters[server]
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} { // those that are not pruned, or whose app cannot be rendered
		for _, live := range cluster.List(apiserver.Ref{Group: "apps", Kind: kind}.GroupKind(), "") {
			if ref := apiserver.RefTo(live); s.Desired(state.Key{Server: server, Ref: ref}) == nil {
				if content := c.get(ref); content != nil {
					c.workloads[ref.Namespace] = append(c.workloads[ref.Namespace], state.NewObject(content, cluster, ""))
				}
			}
		}
	}
	return c
}

func (c *clusterInGit) get(ref apiserver.Ref) *unstructured.Unstructured {
	key := state.Key{Server: c.server, Ref: ref}
	if desired := c.snapshot.Desired(key); len(desired) > 0 {
		return desired[len(desired)-1].Unstructured
	}
	live := c.snapshot.Live(key)
	if live == nil || live.GetDeletionTimestamp() != nil || c.gone[ref] {
		return nil
	}
	content, _ := c.snapshot.Clusters[c.server].Unstructured(live, "") // a stored object converts to its own version
	return content
}

// decode returns the zero value for a malformed manifest, which the API server refuses.
func decode[T any](manifest *unstructured.Unstructured) (typed T) {
	if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &typed) != nil {
		return *new(T)
	}
	return typed
}

// linksOf returns an object's links.
func (c *clusterInGit) linksOf(o state.Object) []link {
	switch kind := o.Ref.GroupKind().String(); {
	case kind == "Service":
		return c.serviceLinks(o)
	case kind == "Ingress.networking.k8s.io":
		return c.ingressLinks(o)
	case o.Pod != nil:
		return append(probeLinks(o), c.operatorLinks(o)...)
	}
	return append(c.routeLinks(o), c.operatorLinks(o)...)
}

// controllerLabels are added to pods by their controllers, and so are in no template.
var controllerLabels = []string{"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"}

func (c *clusterInGit) serviceLinks(o state.Object) []link {
	spec := decode[corev1.Service](o.Unstructured).Spec
	if len(spec.Selector) == 0 || spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	selector := labels.Set(maps.Clone(spec.Selector))
	maps.DeleteFunc(selector, func(key, _ string) bool { return slices.Contains(controllerLabels, key) })
	pods := link{sort: toPods, target: "pods with " + labels.Set(spec.Selector).String(), field: "spec.selector"}
	pods.lack = "selects no pod: none has the labels " + labels.Set(spec.Selector).String()
	var ports []corev1.ContainerPort
	for _, workload := range c.workloads[o.Ref.Namespace] {
		if labels.SelectorFromValidatedSet(selector).Matches(labels.Set(workload.Pod.Labels)) {
			pods.holds, pods.to = true, workload.Ref
			for _, container := range slices.Concat(workload.Pod.Spec.InitContainers, workload.Pod.Spec.Containers) {
				ports = append(ports, container.Ports...)
			}
		}
	}
	links := []link{pods}
	for i := 0; pods.holds && i < len(spec.Ports); i++ {
		target := cmp.Or(spec.Ports[i].TargetPort, intstr.FromInt32(spec.Ports[i].Port))
		links = append(links, link{
			sort: toTargetPort, target: "the port " + target.String(), holds: hasPort(ports, target), field: "spec.ports.targetPort", to: pods.to,
			lack: fmt.Sprintf("sends traffic to the port %s, which its pods do not declare", target.String()), undeclared: target.Type == intstr.Int,
		})
	}
	return links
}

func hasPort(ports []corev1.ContainerPort, wanted intstr.IntOrString) bool {
	return slices.ContainsFunc(ports, func(port corev1.ContainerPort) bool {
		return wanted == intstr.FromString(port.Name) || wanted == intstr.FromInt32(port.ContainerPort)
	})
}

func probeLinks(o state.Object) (links []link) {
	containers := slices.Concat(o.Pod.Spec.InitContainers, o.Pod.Spec.Containers)
	var allPorts []corev1.ContainerPort
	for _, container := range containers {
		allPorts = append(allPorts, container.Ports...)
	}
	for _, container := range containers {
		probes := map[string]*corev1.Probe{"livenessProbe": container.LivenessProbe, "readinessProbe": container.ReadinessProbe, "startupProbe": container.StartupProbe}
		for _, name := range slices.Sorted(maps.Keys(probes)) {
			port, hasOne := portOf(probes[name])
			if !hasOne {
				continue
			}
			// A name is looked up in the probe's own container. A number reaches any container of the pod.
			holds := hasPort(container.Ports, port) || port.Type == intstr.Int && hasPort(allPorts, port)
			links = append(links, link{
				sort: toProbePort, target: fmt.Sprintf("the port %s of container %s", port.String(), container.Name), holds: holds, field: "spec.template.spec.containers",
				lack: fmt.Sprintf("has a %s on the port %s, which container %s does not declare", name, port.String(), container.Name), undeclared: port.Type == intstr.Int,
			})
		}
	}
	return links
}

func portOf(probe *corev1.Probe) (intstr.IntOrString, bool) {
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		return probe.HTTPGet.Port, true
	case probe.TCPSocket != nil:
		return probe.TCPSocket.Port, true
	case probe.GRPC != nil:
		return intstr.FromInt32(probe.GRPC.Port), true
	}
	return intstr.IntOrString{}, false
}

func (c *clusterInGit) ingressLinks(o state.Object) (links []link) {
	spec := decode[networkingv1.Ingress](o.Unstructured).Spec
	backends := []*networkingv1.IngressBackend{spec.DefaultBackend}
	for _, rule := range spec.Rules {
		for i := 0; rule.HTTP != nil && i < len(rule.HTTP.Paths); i++ {
			backends = append(backends, &rule.HTTP.Paths[i].Backend)
		}
	}
	for _, backend := range backends {
		// The AWS controller reads "use-annotation" as an action, and not as a Service.
		if backend == nil || backend.Service == nil || backend.Service.Port.Name == "use-annotation" {
			continue
		}
		port := intstr.FromInt32(backend.Service.Port.Number)
		if name := backend.Service.Port.Name; name != "" {
			port = intstr.FromString(name)
		}
		links = append(links, c.backendLink(o.Ref.Namespace, backend.Service.Name, port))
	}
	if class := spec.IngressClassName; class != nil {
		links = append(links, c.objectLink(toClass, apiserver.Ref{Group: networkingv1.GroupName, Kind: "IngressClass", Name: *class}, "spec.ingressClassName"))
	}
	return links
}

// backendLink is a link to a port of a Service. The zero port stands for any.
func (c *clusterInGit) backendLink(namespace, name string, port intstr.IntOrString) link {
	l := c.objectLink(toBackend, apiserver.Ref{Kind: "Service", Namespace: namespace, Name: name}, "")
	if port == (intstr.IntOrString{}) {
		return l
	}
	if l.target += " port " + port.String(); l.holds {
		spec := decode[corev1.Service](c.get(l.to)).Spec
		l.lack = fmt.Sprintf("refers to the port %s, which Service %s does not have", port.String(), name)
		l.holds = spec.Type == corev1.ServiceTypeExternalName || slices.ContainsFunc(spec.Ports, func(p corev1.ServicePort) bool {
			return port == intstr.FromString(p.Name) || port == intstr.FromInt32(p.Port)
		})
	}
	return l
}

func (c *clusterInGit) objectLink(sort linkSort, to apiserver.Ref, field string) link {
	return link{sort: sort, target: to.String(), holds: c.get(to) != nil, to: to, field: field, lack: fmt.Sprintf("refers to %s, which does not exist", state.ShortName(to))}
}

// route has the fields by which the routes of Gateway API, Traefik and OpenShift, and a Gateway, refer to other objects.
type route struct {
	Spec struct {
		GatewayClassName string     `json:"gatewayClassName"`
		ParentRefs       []routeRef `json:"parentRefs"`
		Rules            []struct {
			BackendRefs []routeRef `json:"backendRefs"`
		} `json:"rules"`
		Routes []struct {
			Services []routeRef `json:"services"`
		} `json:"routes"`
		To *routeRef `json:"to"`
	} `json:"spec"`
}

type routeRef struct {
	Kind      string             `json:"kind"`
	Namespace string             `json:"namespace"`
	Name      string             `json:"name"`
	Port      intstr.IntOrString `json:"port"`
}

func (c *clusterInGit) routeLinks(o state.Object) (links []link) {
	const gatewayAPI = "gateway.networking.k8s.io"
	if !slices.Contains([]string{gatewayAPI, "traefik.io", "traefik.containo.us", "route.openshift.io"}, o.Ref.Group) {
		return nil
	}
	spec := decode[route](o.Unstructured).Spec
	var backends []routeRef
	for _, rule := range spec.Rules {
		backends = append(backends, rule.BackendRefs...)
	}
	for _, rule := range spec.Routes {
		backends = append(backends, rule.Services...)
	}
	if spec.To != nil {
		backends = append(backends, *spec.To)
	}
	for _, backend := range backends {
		if backend.Kind == "" || backend.Kind == "Service" {
			links = append(links, c.backendLink(cmp.Or(backend.Namespace, o.Ref.Namespace), backend.Name, backend.Port))
		}
	}
	for _, parent := range spec.ParentRefs {
		if o.Ref.Group == gatewayAPI && (parent.Kind == "" || parent.Kind == "Gateway") {
			gateway := apiserver.Ref{Group: gatewayAPI, Kind: "Gateway", Namespace: cmp.Or(parent.Namespace, o.Ref.Namespace), Name: parent.Name}
			links = append(links, c.objectLink(toGateway, gateway, "spec.parentRefs"))
		}
	}
	if spec.GatewayClassName != "" {
		links = append(links, c.objectLink(toClass, apiserver.Ref{Group: gatewayAPI, Kind: "GatewayClass", Name: spec.GatewayClassName}, "spec.gatewayClassName"))
	}
	return links
}
