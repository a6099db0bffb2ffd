package assume

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
)

// Target names something that can be needed. Its Ref.Kind is its [Type]. A CRD is named by its kind and
// group, as in "Certificate.cert-manager.io", and a pool of nodes by its labels.
type Target = state.Key

// Need is something that must exist before an app, or one of its objects, can work.
type Need struct {
	Target Target
	// Version is the API version that is needed of a CRD.
	Version string
	// Met is true if the cluster has the target.
	Met bool

	App *state.App
	// By is the object that has the need. It is empty if the app itself has it.
	By state.Object
	// Certain is true if the target exists by definition, so that supplying it is no guess.
	Certain bool
	// Listed is true if the cluster's facts list all of the engine's things of this type, so that none may be guessed.
	Listed bool
	// Shared is true if a running cluster has the target before the app syncs, even if another app deploys it.
	Shared bool
	// Placeholder and Text describe the guess, for what only an engine can build.
	Placeholder func() *unstructured.Unstructured
	Text        string
}

// Type returns the row of the table that decides about the need.
func (n Need) Type() Type { return Type(n.Target.Ref.Kind) }

// canBeBuilt reports whether there is a placeholder for the need. There is none for a source whose URL is not known.
func (n Need) canBeBuilt() bool { return n.Placeholder != nil || table[n.Type()].guess != nil }

// TargetOf returns the target for something that is not in a namespace.
func TargetOf(server string, t Type, name string) Target {
	return Target{Server: server, Ref: apiserver.Ref{Group: table[t].group, Kind: string(t), Name: name}}
}

// needsOf lists what an app's objects need from their cluster.
func (a *Assumer) needsOf(app *state.App, cluster apiserver.Reader) (needs []Need) {
	for _, o := range app.Objects {
		add := func(ref apiserver.Ref) {
			needs = append(needs, Need{Target: Target{Server: app.Server, Ref: ref}, Met: cluster.Get(ref) != nil, App: app, By: o})
		}
		kind := o.GroupVersionKind()
		_, served := cluster.Resource(kind)
		if a.isCustom(kind.Group) {
			needs = append(needs, Need{Target: TargetOf(app.Server, CRD, kind.GroupKind().String()), Version: kind.Version, Met: served, App: app, By: o})
		}
		if o.Ref.Namespace != "" && (served || a.isCustom(kind.Group) && !a.seemsClusterScoped(o)) {
			add(apiserver.Ref{Kind: string(Namespace), Name: o.Ref.Namespace})
		}
		for _, dependency := range PodDependencies(o) {
			add(dependency.Ref)
		}
		for _, ref := range storageDependencies(o) {
			add(ref)
		}
		if pool := poolOf(o); len(pool) > 0 {
			needs = append(needs, Need{Target: TargetOf(app.Server, NodePool, pool.String()), Met: hasPool(cluster, pool), App: app, By: o})
		}
	}
	return needs
}

// PodDependencies lists the objects without which a workload's pods cannot be created or started.
func PodDependencies(workload state.Object) []kubelet.ConfigDependency {
	if workload.Pod == nil {
		return nil
	}
	pod, namespace := workload.Pod.Spec, workload.Ref.Namespace
	templates := ClaimTemplates(workload)
	pod.Volumes = slices.DeleteFunc(slices.Clone(pod.Volumes), func(volume corev1.Volume) bool {
		return slices.ContainsFunc(templates, func(template *unstructured.Unstructured) bool { return template.GetName() == volume.Name })
	})
	needs := kubelet.ConfigDependencies(namespace, &pod)
	add := func(t Type, namespace, name string) {
		needs = append(needs, kubelet.ConfigDependency{Ref: apiserver.Ref{Group: table[t].group, Kind: string(t), Namespace: namespace, Name: name}})
	}
	add(ServiceAccount, namespace, cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount))
	add(PriorityClass, "", pod.PriorityClassName)
	if pod.RuntimeClassName != nil {
		add(RuntimeClass, "", *pod.RuntimeClassName)
	}
	for _, volume := range pod.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			add(Claim, namespace, claim.ClaimName)
		}
	}
	// Every namespace gets its default ServiceAccount and its root certificate from Kubernetes.
	return slices.DeleteFunc(needs, func(n kubelet.ConfigDependency) bool {
		return n.Ref.Name == "" || n.Ref.Name == "kube-root-ca.crt" || Type(n.Ref.Kind) == ServiceAccount && n.Ref.Name == "default"
	})
}

// ClaimTemplates returns a StatefulSet's volumeClaimTemplates.
func ClaimTemplates(workload state.Object) (templates []*unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "volumeClaimTemplates")
	items, _ := field.([]any)
	for _, item := range items {
		if content, ok := item.(map[string]any); ok && workload.Ref.Kind == "StatefulSet" {
			templates = append(templates, &unstructured.Unstructured{Object: content})
		}
	}
	return templates
}

// storageDependencies lists the volume or the class that a claim names, or those of a StatefulSet's claim templates.
func storageDependencies(o state.Object) (refs []apiserver.Ref) {
	claims := ClaimTemplates(o)
	if Type(o.Ref.Kind) == Claim {
		claims = append(claims, o.Unstructured)
	}
	for _, claim := range claims {
		if volume := specText(claim, "volumeName"); volume != "" {
			refs = append(refs, TargetOf("", Volume, volume).Ref)
		} else if class := specText(claim, "storageClassName"); class != "" {
			refs = append(refs, TargetOf("", StorageClass, class).Ref)
		}
	}
	return refs
}

func specText(object *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
	return text
}

// maker is an app that brings a target about, with the manifest that does it, if there is one.
type maker struct {
	app      *state.App
	manifest state.Object
}

// makers indexes what some apps bring about.
type makers map[Target][]maker

func makersOf(standIns standin.Catalog, apps ...*state.App) makers {
	index := makers{}
	for _, app := range apps {
		for _, key := range app.Creates {
			index[key] = append(index[key], maker{app: app})
		}
		for _, o := range app.Objects {
			if target, needable := targetFor(app.Server, o); needable {
				index[target] = append(index[target], maker{app, o})
			}
			if target, isTemplate := constraintCRDOf(app.Server, o); isTemplate {
				index[target] = append(index[target], maker{app, o})
			}
			for _, ref := range indirectProducts(o, standIns) {
				target := Target{Server: app.Server, Ref: ref}
				index[target] = append(index[target], maker{app: app})
			}
		}
	}
	return index
}

// Defines returns the reference of the target that a manifest defines.
func Defines(o state.Object) apiserver.Ref {
	target, _ := targetFor("", o)
	return target.Ref
}

// targetFor returns the target that a manifest defines, and whether anything can need it.
func targetFor(server string, o state.Object) (Target, bool) {
	if Type(o.Ref.Kind) == CRD {
		return TargetOf(server, CRD, schema.GroupKind{Group: specText(o.Unstructured, "group"), Kind: specText(o.Unstructured, "names", "kind")}.String()), true
	}
	row, listed := table[Type(o.Ref.Kind)]
	return Target{Server: server, Ref: o.Ref}, listed && row.group == o.Ref.Group
}

// indirectProducts lists what comes into being, or is no longer needed, because of an object.
func indirectProducts(o state.Object, standIns standin.Catalog) (refs []apiserver.Ref) {
	if operator := standIns.For(o.Ref.GroupKind()); operator.HasEffect() {
		for _, product := range operator.GeneratedObjects(o.Placed(), time.Time{}) {
			refs = append(refs, apiserver.RefTo(product))
		}
	}
	const mostReplicas = 100
	replicas, given, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	if !given {
		replicas = 1
	}
	for _, template := range ClaimTemplates(o) {
		for ordinal := range min(replicas, mostReplicas) {
			name := fmt.Sprintf("%s-%s-%d", template.GetName(), o.Ref.Name, ordinal)
			refs = append(refs, apiserver.Ref{Kind: string(Claim), Namespace: o.Ref.Namespace, Name: name})
		}
	}
	// The class of a static volume is only the name that pairs it with a claim.
	if class := specText(o.Unstructured, "storageClassName"); Type(o.Ref.Kind) == Volume && class != "" {
		refs = append(refs, TargetOf("", StorageClass, class).Ref)
	}
	return refs
}

// operatorMayCreate reports whether a namespace has a custom resource whose operator does not run here, and
// whose name the target's begins with. Operators name what they create like that: Cluster db makes Secret db-app.
func (a *Assumer) operatorMayCreate(s *state.Snapshot, target Target) bool {
	return slices.ContainsFunc(s.Apps, func(app *state.App) bool {
		return app.Server == target.Server && slices.ContainsFunc(app.Objects, func(o state.Object) bool {
			return o.Ref.Namespace == target.Ref.Namespace && o.Pod == nil && a.isCustom(o.Ref.Group) && a.StandIns.For(o.Ref.GroupKind()) == nil &&
				(target.Ref.Name == o.Ref.Name || strings.HasPrefix(target.Ref.Name, o.Ref.Name+"-"))
		})
	})
}
