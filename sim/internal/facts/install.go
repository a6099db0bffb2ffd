package facts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/opencrd"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Manager is the field manager of the objects that come from facts.
const Manager = "gitopsim-facts"

// Extent says how much of the facts is put into a cluster.
type Extent int

// The extents.
const (
	// Surroundings is what affects objects that never name it: namespaces, nodes, classes, quotas and policies. The
	// caller supplies the rest as it is needed.
	Surroundings Extent = iota
	// Everything adds all CRDs, Secrets, ConfigMaps, accounts and claims, and Argo CD's settings.
	Everything
)

// installer puts facts into one cluster.
type installer struct {
	*Facts
	world   *world.World
	cluster *world.Cluster
	client  apiserver.Client
	// installed has the objects that have been written.
	installed []apiserver.Ref
}

// Install makes a new simulated cluster like the real one, and returns the objects that it wrote. Whatever cannot be
// installed becomes a notice. The caller must hold the world lock.
func (f *Facts) Install(w *world.World, cluster *world.Cluster, extent Extent) ([]apiserver.Ref, error) {
	i := &installer{Facts: f, world: w, cluster: cluster, client: cluster.API.Client(Manager)}
	i.client.Preexisting = true
	if err := i.removeDefaults(); err != nil {
		return nil, err
	}
	if err := i.installAddOns(); err != nil {
		return nil, err
	}
	if extent == Everything {
		i.installEverythingElse()
	}
	for _, row := range recordedKinds {
		if !row.policy && !row.covers(crdKind) {
			i.putAll(f.recorded(row))
		}
	}
	for _, kind := range f.parameterKinds() {
		if !isRecorded(kind) {
			i.putAll(f.Objects[kind.String()])
		}
	}
	i.installPolicies()
	return i.installed, nil
}

// removeDefaults deletes the simulation's own nodes and StorageClass, if the facts have the real ones.
func (i *installer) removeDefaults() error {
	var objects []apiserver.Object
	if i.Knows(storageClassKind, "") {
		objects = i.client.List(storageClassKind, "")
	}
	if i.HasNodes() {
		objects = slices.Concat(objects, i.client.List(nodeKind, ""), i.client.List(kube.Pod, ""))
	}
	for _, object := range objects {
		if err := i.client.Delete(apiserver.RefTo(object), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}); err != nil {
			return fmt.Errorf("making room for the facts: %w", err)
		}
	}
	return nil
}

// installAddOns turns on each add-on whose kinds the cluster serves.
func (i *installer) installAddOns() error {
	on := map[string]bool{}
	for _, apiVersion := range slices.Sorted(maps.Keys(i.APIs)) {
		group, _, _ := strings.Cut(apiVersion, "/")
		a, found := addon.ForGroup(group)
		if !found || on[a.Name] || a.HomeOnly && i.cluster != i.world.Home {
			continue
		}
		on[a.Name] = true
		if err := i.world.InstallAddOn(i.cluster, a); err != nil {
			return err
		}
	}
	return nil
}

// installEverythingElse comes before the quotas and the policies, which are not meant for objects that exist already.
func (i *installer) installEverythingElse() {
	for _, apiVersion := range slices.Sorted(maps.Keys(i.APIs)) {
		for _, kind := range i.APIs[apiVersion].all() {
			if !strings.Contains(apiVersion, "metrics.k8s.io/") { // these are computed, and never stored
				i.serve(schema.FromAPIVersionAndKind(apiVersion, kind))
			}
		}
	}
	for _, object := range i.argoCDObjects() {
		i.put(object)
	}
	for _, ref := range i.named() {
		if i.client.Get(ref) == nil {
			for _, object := range i.ObjectsFor(ref) {
				i.put(object)
			}
		}
	}
}

func (i *installer) installPolicies() {
	for _, row := range recordedKinds {
		if !row.policy {
			continue
		}
		for _, policy := range i.recorded(row) {
			if why := i.whyNotEvaluated(policy); why != "" {
				i.world.AddNotice(i.cluster, apiserver.RefTo(policy.shared()), "this policy of the cluster is not evaluated: "+why)
			} else {
				i.put(simulated(policy))
			}
		}
	}
}

func (i *installer) putAll(manifests []Manifest) {
	for _, manifest := range manifests {
		i.put(simulated(manifest))
	}
}

// put creates or replaces an object, after its CRD and its namespace.
func (i *installer) put(object *unstructured.Unstructured) {
	ref := apiserver.RefTo(object)
	i.serve(object.GroupVersionKind())
	if namespace := apiserver.RefIn(namespaceKind, "", ref.Namespace); ref.Namespace != "" && i.client.Get(namespace) == nil {
		i.put(newObject(namespace, "", nil))
	}
	var err error
	if live := i.client.Get(ref); live == nil {
		_, err = i.client.Create(object)
	} else if !isSystemClass(ref) {
		object.SetResourceVersion(live.GetResourceVersion())
		_, err = i.client.Update(object)
	}
	if err != nil {
		i.world.AddNotice(i.cluster, ref, "the facts have it, but it is left out, because the simulated API server refuses it: "+err.Error())
		return
	}
	i.installed = append(i.installed, ref)
}

// serve gives the cluster the CRD of a custom kind that it does not serve yet. Argo CD and the add-ons therefore keep
// their own, unless those lack the version.
func (i *installer) serve(kind schema.GroupVersionKind) {
	if _, served := i.client.Resource(kind); served || !isCustom(kind.GroupKind()) {
		return
	}
	_, servedInAnother := i.client.Resource(kind.GroupKind().WithVersion(""))
	if crd := i.CRD(kind.GroupKind()); crd != nil {
		i.put(crd)
	} else if versions, clusterScoped := i.Versions(kind.GroupKind()); len(versions) > 0 && !servedInAnother {
		i.put(opencrd.New(kind.GroupKind(), versions, clusterScoped))
	}
}

func isSystemClass(ref apiserver.Ref) bool {
	return ref.Kind == "PriorityClass" && strings.HasPrefix(ref.Name, "system-")
}

// CRD returns the CRD of a kind as a simulated cluster takes it, or nil if the facts do not have it.
func (f *Facts) CRD(kind schema.GroupKind) *unstructured.Unstructured {
	if f == nil || f.crds[kind] == nil {
		return nil
	}
	return simulated(f.crds[kind])
}
