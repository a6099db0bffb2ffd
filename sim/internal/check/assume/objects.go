package assume

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
)

// cluster is the deciding for one of them.
type cluster struct {
	Input
	server   string
	standIns standin.Catalog
	// stock is at the revision in hand. The others are at its base and its change, and may be empty.
	stock, before, after stock
}

// stock is what a revision sends to one cluster.
type stock struct {
	items []item
	// made has, for each object that will exist, the apps that bring it about. The zero Ref is a person.
	made      map[apiserver.Ref][]apiserver.Ref
	manifests map[apiserver.Ref]survey.Object
}

type item struct {
	survey.Object
	app apiserver.Ref
	pod *corev1.PodSpec
}

func (c cluster) stockOf(s *survey.Survey, clusters registry) stock {
	st := stock{made: map[apiserver.Ref][]apiserver.Ref{}, manifests: map[apiserver.Ref]survey.Object{}}
	if s == nil {
		return st
	}
	add := func(app apiserver.Ref, objects []survey.Object) {
		for _, o := range objects {
			st.items = append(st.items, item{o, app, survey.PodSpec(o.Unstructured)})
			st.made[o.Ref], st.manifests[o.Ref] = append(st.made[o.Ref], app), o
			if operator := c.standIns.For(o.Ref.GroupKind()); operator.HasEffect() {
				for _, product := range operator.GeneratedObjects(o.Placed(), time.Time{}) {
					st.made[apiserver.RefTo(product)] = append(st.made[apiserver.RefTo(product)], app)
				}
			}
		}
	}
	if c.server == api.InClusterServer {
		add(apiserver.Ref{}, s.Applied)
	}
	for _, app := range s.Apps {
		if app.Application == nil || clusters.find(app.Application.Spec.Destination) != c.server {
			continue
		}
		add(app.Ref, app.Objects)
		if spec := app.Application.Spec; spec.SyncPolicy.Options().Has("CreateNamespace=true") {
			namespace := apiserver.Ref{Kind: "Namespace", Name: spec.Destination.Namespace}
			st.made[namespace] = append(st.made[namespace], app.Ref)
		}
	}
	return st
}

// Needs lists the objects without which a workload's pods cannot be created or started.
func Needs(workload *unstructured.Unstructured, namespace string, pod *corev1.PodSpec) []kubelet.ConfigDependency {
	templates, _, _ := unstructured.NestedSlice(workload.Object, "spec", "volumeClaimTemplates")
	pod = new(*pod)
	pod.Volumes = slices.DeleteFunc(slices.Clone(pod.Volumes), func(volume corev1.Volume) bool {
		return slices.ContainsFunc(templates, func(template any) bool {
			content, _ := template.(fields)
			return (&unstructured.Unstructured{Object: content}).GetName() == volume.Name
		})
	})
	needs := kubelet.ConfigDependencies(namespace, pod)
	add := func(group, kind, namespace, name string) {
		needs = append(needs, kubelet.ConfigDependency{Ref: apiserver.Ref{Group: group, Kind: kind, Namespace: namespace, Name: name}})
	}
	add("", "ServiceAccount", namespace, cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount))
	add("scheduling.k8s.io", "PriorityClass", "", pod.PriorityClassName)
	if pod.RuntimeClassName != nil {
		add("node.k8s.io", "RuntimeClass", "", *pod.RuntimeClassName)
	}
	for _, volume := range pod.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			add("", "PersistentVolumeClaim", namespace, claim.ClaimName)
		}
	}
	return slices.DeleteFunc(needs, func(n kubelet.ConfigDependency) bool {
		return n.Ref.Name == "" || n.Ref.Name == "kube-root-ca.crt" || n.Ref.Kind == "ServiceAccount" && n.Ref.Name == "default"
	})
}

func (c cluster) objects() (givens []Given) {
	var needed demand[apiserver.Ref]
	byHook := map[apiserver.Ref]bool{}
	for _, it := range c.stock.items {
		if namespace := (apiserver.Ref{Kind: "Namespace", Name: it.Ref.Namespace}); namespace.Name != "" && !slices.Contains(c.stock.made[namespace], it.app) {
			needed.add(namespace, it.app)
		}
		if it.pod != nil {
			for _, need := range Needs(it.Unstructured, it.Ref.Namespace, it.pod) {
				needed.add(need.Ref, it.app)
				_, hooks := reconciler.WaveAndHooks(it.Unstructured)
				byHook[need.Ref] = byHook[need.Ref] || slices.Contains(hooks, api.HookPreSync)
			}
		}
	}
	for _, ref := range needed.order {
		if given, ok := c.leftOver(ref); ok && byHook[ref] {
			givens = append(append(givens, c.volumesFor(ref)...), given)
		} else if given, ok := c.decide(ref, needed.apps[ref]); ok {
			givens = append(givens, given)
		}
	}
	return givens
}

// leftOver gives a base an object of its own from an earlier sync. A PreSync hook
// that needs one could never run in a new cluster, but does in one that has grown.
func (c cluster) leftOver(ref apiserver.Ref) (Given, bool) {
	manifest, inGit := c.stock.manifests[ref]
	if !inGit || c.Change == nil || c.Empty {
		return Given{}, false
	}
	_, hooks := reconciler.WaveAndHooks(manifest.Unstructured)
	text := fmt.Sprintf("%s is there from a sync before the base, since a PreSync hook needs it", ref)
	return Given{Server: c.server, Object: manifest.Placed(), Text: text, IfAbsent: true}, len(hooks) == 0
}

// volumesFor gives a claim that is left over the PersistentVolumes of its app, to one of which it may bind.
func (c cluster) volumesFor(claim apiserver.Ref) (givens []Given) {
	for _, it := range c.stock.items {
		if claim.Kind == "PersistentVolumeClaim" && it.Ref.Kind == "PersistentVolume" && slices.Contains(c.stock.made[claim], it.app) {
			if given, ok := c.leftOver(it.Ref); ok {
				givens = append(givens, given)
			}
		}
	}
	return givens
}

func (c cluster) decide(ref apiserver.Ref, apps []apiserver.Ref) (Given, bool) {
	given := Given{Server: c.server, Object: placeholder(ref), Apps: apps, IfAbsent: true}
	if later, ok := c.after.manifests[ref]; ok && ref.Kind != "Namespace" {
		given.Object = later.Placed() // or the change would be refused for altering a placeholder
	}
	isNamespace, inGit := ref.Kind == "Namespace", len(c.stock.made[ref]) > 0
	switch {
	case c.New.Get(ref) != nil && (c.server == api.InClusterServer || ref.Name != api.Namespace):
		return given, false
	case isNamespace && slices.Contains(c.Config.Assume.Namespaces, ref.Name), slices.Contains(c.Config.Assume.Objects, ref.String()):
		return given, true
	case isNamespace && slices.Contains(apps, apiserver.Ref{}):
		return given, true // a person who applies a root makes its namespace first
	case inGit:
		// In a cluster that is running, one app does not race another for its namespace.
		return given, isNamespace && !c.Empty && c.Base == nil
	case c.Empty || len(c.before.made[ref]) > 0:
		return given, false
	}
	given.Text = exists(ref)
	unscoped := ref.Namespace == "" && !isNamespace
	return given, ref.Kind == "Secret" || unscoped || c.presumed(apps) || isNamespace && c.Base == nil && c.madeUp(apps)
}

// madeUp reports whether the first of the apps was written by no one, and so cannot be blamed for lacking an option.
func (c cluster) madeUp(apps []apiserver.Ref) bool {
	app := c.Survey.App(apps[0])
	return app != nil && app.File == "" && app.Parent == nil
}

func placeholder(ref apiserver.Ref) *unstructured.Unstructured {
	switch ref.Kind {
	case "Secret", "ConfigMap":
		return object("v1", ref, fields{"metadata": fields{"annotations": fields{kubelet.AnyKeyAnnotation: "true"}}})
	case "PersistentVolumeClaim":
		return object("v1", ref, fields{"spec": fields{"accessModes": []any{"ReadWriteMany"}, "resources": fields{"requests": fields{"storage": "1Gi"}}}})
	case "PriorityClass":
		return object(ref.Group+"/v1", ref, fields{"value": int64(0)})
	case "RuntimeClass":
		return object(ref.Group+"/v1", ref, fields{"handler": "assumed"})
	}
	return object("v1", ref, nil)
}

func shortHash(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
