// Package assume works out what a repository needs that is not in it, and
// decides which of that the clusters are taken to have.
//
// What every real cluster gets from elsewhere, such as CRDs and Secrets, is always
// assumed. What may as well be a slip of the pen, such as a namespace, is assumed
// only if the base needs it too or, without a base, if there is some sign that it exists.
package assume

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
)

// Given is an object that is put into a cluster from outside the repository's apps.
type Given struct {
	Server string
	Object *unstructured.Unstructured
	// Text is the assumption. It is empty for what the repository or the configuration says is there.
	Text string
	// Apps are those that rely on it.
	Apps []apiserver.Ref
	// IfAbsent leaves an object of that name as it is.
	IfAbsent bool
}

// Configured begins the name of each object that comes from the configuration.
const Configured = "configured-"

// Input is one revision, and what is known around it.
type Input struct {
	Survey *survey.Survey
	// Base is set if the revision is a change, and Change if it is a base.
	Base, Change *survey.Survey
	Config       config.Config
	// Empty assumes only what the configuration lists.
	Empty bool
	// New is a cluster as it is before anything has been applied.
	New apiserver.Reader
}

// Setup is what a revision is given.
type Setup struct {
	// Argo has Argo CD's settings, projects and clusters. They come first, and make the clusters.
	Argo []Given
	// Clusters has the rest.
	Clusters []Given
	// StandIns are the operators that are played.
	StandIns standin.Catalog

	registry registry
}

// For decides what a revision is given.
func For(in Input) Setup {
	setup := Setup{StandIns: standin.Builtin()}
	everywhere := configured(in.Config)
	for _, o := range in.Survey.Objects() {
		if o.Ref.Group == standin.Kind.Group && o.Ref.Namespace == "" && o.Root != "" {
			everywhere = append(everywhere, o.Placed())
		}
	}
	for _, o := range everywhere {
		if o.GroupVersionKind().GroupKind() == standin.Kind {
			setup.StandIns = setup.StandIns.With(o)
		}
	}
	var clusters registry
	setup.Argo, clusters = in.argo()
	setup.registry = clusters
	for _, server := range clusters.servers() {
		for _, object := range everywhere {
			setup.Clusters = append(setup.Clusters, Given{Server: server, Object: object})
		}
		c := cluster{Input: in, server: server, standIns: setup.StandIns}
		c.stock, c.before, c.after = c.stockOf(in.Survey, clusters), c.stockOf(in.Base, clusters), c.stockOf(in.Change, clusters)
		if !in.Empty {
			setup.Clusters = append(setup.Clusters, Given{Server: server, Object: object("v1", switchesRef(), fields{"data": fields{string(switches.AssumeStorageClasses): "true"}})})
		}
		setup.Clusters = slices.Concat(setup.Clusters, c.definitions(), c.objects(), c.nodes())
	}
	return setup
}

// presumed reports whether there is reason to think that something which these apps need exists.
func (in Input) presumed(apps []apiserver.Ref) bool {
	if in.Empty || in.Base != nil {
		return false
	}
	unread := func(app *survey.App) bool { return app.Fault != nil && app.Fault.Missing != "" }
	return in.Change != nil || len(apps) > 1 || slices.ContainsFunc(in.Survey.Apps, unread)
}

// demand lists things in the order in which they are first needed, with who needs each.
type demand[K comparable] struct {
	order []K
	apps  map[K][]apiserver.Ref
}

func (d *demand[K]) add(key K, app apiserver.Ref) {
	if d.apps == nil {
		d.apps = map[K][]apiserver.Ref{}
	}
	apps, known := d.apps[key]
	if !known {
		d.order = append(d.order, key)
	}
	if len(apps) == 0 || apps[len(apps)-1] != app {
		d.apps[key] = append(apps, app)
	}
}

type fields = map[string]any

func object(apiVersion string, ref apiserver.Ref, content fields) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: fields{}}
	maps.Copy(o.Object, content)
	o.SetAPIVersion(apiVersion)
	o.SetKind(ref.Kind)
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	return o
}

func exists(ref apiserver.Ref) string {
	return fmt.Sprintf("%s exists, although it is not in git", ref)
}

func switchesRef() apiserver.Ref {
	return apiserver.Ref{Kind: "ConfigMap", Namespace: switches.Namespace, Name: switches.Name}
}

func projectRef(name string) apiserver.Ref {
	return apiserver.RefIn(api.AppProjectKind, api.Namespace, cmp.Or(name, api.DefaultProject))
}

// All returns every given.
func (s Setup) All() []Given { return slices.Concat(s.Argo, s.Clusters) }

// Server returns the address of an Application's destination, or "" if there is no such cluster.
func (s Setup) Server(app *api.Application) string { return s.registry.find(app.Spec.Destination) }

// Namespace returns a bare one.
func Namespace(name string) *unstructured.Unstructured {
	return placeholder(apiserver.Ref{Kind: "Namespace", Name: name})
}
