package web

import (
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim"
)

// fluxAppKinds maps the kinds in the routes to Flux's.
var fluxAppKinds = map[string]schema.GroupKind{"kustomization": flux.Kustomization, "helmrelease": flux.HelmRelease}

// fluxApp is what the page of a Kustomization or a HelmRelease shows.
type fluxApp struct {
	Summary appRow                     `json:"summary"`
	Object  *unstructured.Unstructured `json:"object"`
	// Cluster is the name of the cluster that has the objects of Tree.
	Cluster    string       `json:"cluster"`
	Tree       []flux.Node  `json:"tree"`
	Sources    []fluxSource `json:"sources"`
	WaitingFor []string     `json:"waitingFor"`
}

// fluxSource is a source that an app is built from. Object is nil if it does not exist.
type fluxSource struct {
	Ref    apiserver.Ref              `json:"ref"`
	Object *unstructured.Unstructured `json:"object"`
}

type desiredObject struct {
	Ref    apiserver.Ref              `json:"ref"`
	Object *unstructured.Unstructured `json:"object"`
	File   string                     `json:"file,omitempty"`
}

type reconcileRequest struct {
	WithSource bool `json:"withSource"`
	Force      bool `json:"force"`
	Reset      bool `json:"reset"`
}

func fluxRoutes(cluster *sim.Cluster) http.Handler {
	r := chi.NewRouter()
	r.Route("/{kind}/{namespace}/{name}", func(r chi.Router) {
		r.Get("/", fluxAppHandler(func(app apiserver.Ref, _ struct{}) (fluxApp, error) { return inspectFluxApp(cluster, app) }))
		r.Get("/desired", fluxAppHandler(func(app apiserver.Ref, _ struct{}) ([]desiredObject, error) { return listDesired(cluster, app) }))
		r.Post("/reconcile", fluxAppHandler(func(app apiserver.Ref, q reconcileRequest) (struct{}, error) {
			options := sim.ReconcileOptions{WithSource: q.WithSource, Force: q.Force, Reset: q.Reset}
			return struct{}{}, cluster.Flux().Reconcile(app.Namespace, resourceName(app), options)
		}))
		for route, action := range map[string]func(namespace, resource string) error{"/suspend": cluster.Flux().Suspend, "/resume": cluster.Flux().Resume} {
			r.Post(route, fluxAppHandler(func(app apiserver.Ref, _ struct{}) (struct{}, error) {
				return struct{}{}, action(app.Namespace, resourceName(app))
			}))
		}
	})
	return r
}

// fluxAppHandler is [jsonHandler] for a function that also takes the app named in the URL.
func fluxAppHandler[Request, Answer any](work func(apiserver.Ref, Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		kind, ok := fluxAppKinds[chi.URLParam(r, "kind")]
		if !ok {
			writeError(w, http.StatusNotFound, fmt.Errorf("the kind is %q, but must be kustomization or helmrelease", chi.URLParam(r, "kind")))
			return
		}
		app := apiserver.RefIn(kind, chi.URLParam(r, "namespace"), chi.URLParam(r, "name"))
		jsonHandler(func(q Request) (Answer, error) { return work(app, q) })(w, r)
	}
}

// resourceName names an object as kubectl does.
func resourceName(ref apiserver.Ref) string { return ref.Kind + "." + ref.Group + "/" + ref.Name }

func inspectFluxApp(cluster *sim.Cluster, ref apiserver.Ref) (fluxApp, error) {
	tools := cluster.ToolAPI()
	details, err := tools.AppDetails(ref)
	if err != nil {
		return fluxApp{}, err
	}
	rows, err := listApps(cluster)
	if err != nil {
		return fluxApp{}, err
	}
	app := fluxApp{Cluster: details.Cluster, WaitingFor: details.WaitingFor}
	for _, row := range rows {
		if (apiserver.Ref{Group: row.Group, Kind: row.Kind, Namespace: row.Namespace, Name: row.Name}) == ref {
			app.Summary = row
		}
	}
	if app.Object, err = (objectRequest{Object: ref}).show(cluster); err != nil {
		return fluxApp{}, err
	}
	destination, err := tools.Objects(details.Cluster)
	if err != nil {
		return fluxApp{}, err
	}
	app.Tree = flux.Tree(app.Object, details.Managed, destination, cluster.Now())
	home, err := tools.Objects("")
	for _, source := range flux.SourceChain(home, ref) {
		object, _ := objectRequest{Object: source}.show(cluster) // the page says that it does not exist
		app.Sources = append(app.Sources, fluxSource{source, object})
	}
	return app, err
}

func listDesired(cluster *sim.Cluster, app apiserver.Ref) ([]desiredObject, error) {
	rendered, err := cluster.ToolAPI().DesiredObjects(app)
	objects := []desiredObject{}
	for _, desired := range rendered {
		objects = append(objects, desiredObject{Ref: desired.Ref, Object: desired.Object, File: desired.File})
	}
	return objects, err
}
