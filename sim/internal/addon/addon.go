// Package addon lists and installs the add-ons: the software that a cluster has only if it is asked for.
//
// An add-on is on in a cluster exactly when one of its CRDs exists there, whoever created that CRD. Its controllers
// are always attached, and are idle until they have objects. So a restart, a fork and a rewind need no more than
// the stored objects.
package addon

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// AddOn is one row of the table in table.go.
type AddOn struct {
	// Name is what users ask for. It is stored, so it must never change.
	Name string
	// Title is the name in a sentence.
	Title     string
	Namespace string
	// Groups lists the API groups of its kinds. Each includes its subgroups.
	Groups []string
	// CRDs returns values that are shared.
	CRDs      func() []*apiextensionsv1.CustomResourceDefinition
	Workloads []Workload
	// HomeOnly is true if the add-on is not modelled in a spoke.
	HomeOnly bool

	// Objects, if set, returns further objects to install after the CRDs.
	Objects func() []apiserver.Object
	// Controllers, if set, returns controllers that every cluster runs. They must be idle while the add-on is off.
	Controllers func() []kube.ControllerSpec
	// Log, if set, returns the log of the named workload.
	Log func(c *kube.Cluster, workload string) []apiserver.LogLine
}

// Workload is a Deployment that stands for one of an add-on's programs. It runs nothing, and exists so that
// kubectl logs and the add-on's own tools find what they expect.
type Workload struct {
	Name      string
	Container string
	Image     string
	// Selector holds the labels that select the pods, and Labels holds any others.
	Selector, Labels map[string]string
}

// runsIn reports whether a pod has the workload's image, from any registry and in any version.
func (w Workload) runsIn(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return imageName(c.Image) == imageName(w.Image) })
}

// imageName gives "helm-controller" for "ghcr.io/fluxcd/helm-controller:v1.6.1".
func imageName(image string) string {
	name := image[strings.LastIndex(image, "/")+1:]
	if end := strings.IndexAny(name, ":@"); end >= 0 {
		return name[:end]
	}
	return name
}

// All returns every add-on, in the order in which they are installed.
func All() []AddOn { return slices.Clip(table) }

// Names returns the name of every add-on.
func Names() []string {
	var names []string
	for _, a := range table {
		names = append(names, a.Name)
	}
	return names
}

// NamesOn returns the names of the add-ons that are on in a cluster.
func NamesOn(cluster apiserver.Reader) []string {
	var names []string
	for _, a := range table {
		if a.IsOn(cluster) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Find returns the add-on with the given name.
func Find(name string) (AddOn, error) {
	for _, a := range table {
		if a.Name == name {
			return a, nil
		}
	}
	return AddOn{}, fmt.Errorf("there is no add-on %q; the add-ons are %s", name, strings.Join(Names(), ", "))
}

// FindAll returns the named add-ons in the order of [All], whatever the order of the names.
func FindAll(names []string) ([]AddOn, error) {
	for _, name := range names {
		if _, err := Find(name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(table), func(a AddOn) bool { return !slices.Contains(names, a.Name) }), nil
}

// ForGroup returns the add-on that an API group belongs to.
func ForGroup(group string) (AddOn, bool) {
	for _, a := range table {
		if a.HasGroup(group) {
			return a, true
		}
	}
	return AddOn{}, false
}

// HasGroup reports whether an API group belongs to the add-on.
func (a AddOn) HasGroup(group string) bool {
	return slices.ContainsFunc(a.Groups, func(own string) bool { return group == own || strings.HasSuffix(group, "."+own) })
}

var crdKind = apiextensionsv1.Kind("CustomResourceDefinition")

// IsOn reports whether a cluster has any of the add-on's CRDs.
func (a AddOn) IsOn(cluster apiserver.Reader) bool { return a.countCRDs(cluster) > 0 }

func (a AddOn) countCRDs(cluster apiserver.Reader) (count int) {
	for _, crd := range kube.OfType[*apiextensionsv1.CustomResourceDefinition](cluster.List(crdKind, "")) {
		if a.HasGroup(crd.Spec.Group) {
			count++
		}
	}
	return count
}

// IsOwnNamespace reports whether a namespace is that of an add-on which is on.
func IsOwnNamespace(cluster apiserver.Reader, namespace string) bool {
	return slices.ContainsFunc(table, func(a AddOn) bool { return a.Namespace == namespace && a.IsOn(cluster) })
}

// WorkloadOf returns the name of the workload that a pod runs. The pod may belong to a placeholder or to a real
// installation. If several workloads share an image, the pod's labels decide.
func (a AddOn) WorkloadOf(pod *corev1.Pod) (name string, ok bool) {
	for _, w := range a.Workloads {
		if w.runsIn(&pod.Spec) && (!ok || labels.SelectorFromSet(w.Selector).Matches(labels.Set(pod.Labels))) {
			name, ok = w.Name, true
		}
	}
	return name, ok
}

// PodLog returns an add-on's log, if the pod runs one of its workloads and it has a Log function.
func PodLog(c *kube.Cluster, pod *corev1.Pod) ([]apiserver.LogLine, bool) {
	for _, a := range table {
		if workload, ok := a.WorkloadOf(pod); ok && a.Log != nil && a.IsOn(c.Server.Reader) {
			return a.Log(c, workload), true
		}
	}
	return nil, false
}
