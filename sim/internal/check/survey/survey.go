// Package survey finds what a person would apply by hand at one revision, and
// renders all that follows from it. It says what is asked of the clusters; what
// becomes of that is left to the rehearsal.
package survey

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// Survey is one revision, rendered.
type Survey struct {
	// Home is the namespace that the repository has Argo CD in.
	Home string
	// Roots are those from which something is applied, and those that could not be read.
	Roots []*Root
	// Applied is what a person applies.
	Applied []Object
	// Apps are all that follow from that, parents first.
	Apps        []*App
	Assumptions []string
	// Shadowed are the Applications that were left out because another has their name, or they are for another Argo CD.
	Shadowed []*App
	// InflatesCharts is set if a kustomization has helmCharts, and Argo CD may be assumed to allow that.
	InflatesCharts bool

	byRef map[apiserver.Ref]*App
	// written has every object that was seen, whether or not it is deployed.
	written map[apiserver.Ref]bool
}

// Object is a manifest. Its content is shared, and may lack the namespace that Ref has.
type Object struct {
	Ref apiserver.Ref
	*unstructured.Unstructured
	report.Place
	// Root is the path of the root that gave it, if one did.
	Root string
}

// App is an Application or an ApplicationSet.
type App struct {
	Object
	// Application is nil for a set, and for a manifest that is malformed.
	Application *api.Application
	Objects     []Object
	// Entry is the file in the checkout that stands for the objects which come from a remote chart or base, if there is one.
	Entry    string
	Fault    *reconciler.SourceError
	Children []*App
	// Parent is nil for what is applied by hand.
	Parent *App
}

// App finds an app by name, or returns nil. The survey may be nil.
func (s *Survey) App(ref apiserver.Ref) *App {
	if s == nil {
		return nil
	}
	return s.byRef[ref]
}

// Dropped returns what a person would delete on going from one revision to the next.
func (s *Survey) Dropped(next *Survey) []Object {
	return slices.DeleteFunc(slices.Clone(s.Applied), func(o Object) bool {
		return next.written[o.Ref] || slices.ContainsFunc(next.Roots, func(r *Root) bool { return r.Path == o.Root && r.Fault != nil })
	})
}

// Objects returns all that is applied or rendered.
func (s *Survey) Objects() []Object {
	all := slices.Clone(s.Applied)
	for _, app := range s.Apps {
		all = append(all, app.Objects...)
	}
	return all
}

// Find returns the manifest of a live object. The app may be nil.
func (a *App) Find(ref apiserver.Ref) (Object, bool) {
	if a != nil {
		for _, o := range slices.Backward(a.Objects) {
			if o.Is(ref) {
				return o, true
			}
		}
	}
	return Object{}, false
}

// Is reports whether a live object is this one. Before its CRD is known, a manifest is taken to have a namespace.
func (o Object) Is(live apiserver.Ref) bool {
	ref := o.Ref
	if live.Namespace == "" {
		ref.Namespace = ""
	}
	return ref == live
}

// Placed returns a private copy that has its namespace.
func (o Object) Placed() *unstructured.Unstructured {
	placed := o.DeepCopy()
	placed.SetNamespace(o.Ref.Namespace)
	return placed
}

// Local reports whether an Application deploys to the cluster that Argo CD runs in.
func Local(app *api.Application) bool {
	to := app.Spec.Destination
	return to.Name == api.InClusterName || strings.TrimRight(to.Server, "/") == api.InClusterServer
}

// IsApp reports whether an object is an Application or an ApplicationSet.
func IsApp(ref apiserver.Ref) bool {
	return ref.GroupKind() == api.ApplicationKind || ref.GroupKind() == api.ApplicationSetKind
}

// PodSpec returns that of a pod or of a built-in workload's template, or nil.
func PodSpec(object *unstructured.Unstructured) *corev1.PodSpec {
	var path []string
	switch object.GroupVersionKind().GroupKind().String() {
	case "Pod":
		path = []string{"spec"}
	case "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "ReplicationController":
		path = []string{"spec", "template", "spec"}
	default:
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	fields, _ := field.(map[string]any)
	spec := &corev1.PodSpec{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec) != nil {
		return nil // the API server will refuse it
	}
	return spec
}

// Sources returns the URL of every Application's every source.
func (s *Survey) Sources() (urls []string) {
	for _, app := range s.Apps {
		if app.Application != nil {
			for _, source := range app.Application.Spec.AllSources() {
				urls = append(urls, source.RepoURL)
			}
		}
	}
	return urls
}
