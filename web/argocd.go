package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// createResponse is the response to a create request.
type createResponse struct {
	Outcome sim.Outcome `json:"outcome"`
}

type refreshRequest struct {
	Hard bool `json:"hard"`
}

type projectRequest struct {
	Project api.AppProject `json:"project"`
	Upsert  bool           `json:"upsert"`
}

func appRoutes(argo sim.ArgoCD) http.Handler {
	r := chi.NewRouter()
	r.Get("/", listHandler(argo.Applications))
	r.Post("/", jsonHandler(func(q sim.CreateRequest) (createResponse, error) {
		outcome, err := argo.Create(q)
		return createResponse{outcome}, err
	}))
	r.Route("/{namespace}/{name}", func(r chi.Router) {
		r.Get("/", func(w http.ResponseWriter, r *http.Request) {
			inspection, err := argo.Inspect(appName(r), r.URL.Query()["revision"]...)
			respond(w, inspection, err)
		})
		r.Get("/operation", func(w http.ResponseWriter, r *http.Request) {
			report, err := argo.InspectOperation(appName(r))
			respond(w, report, err)
		})
		r.Post("/spec", appAction(argo.Update))
		r.Post("/sync", appAction(argo.Sync))
		r.Post("/rollback", appAction(argo.Rollback))
		r.Post("/delete", appAction(argo.Delete))
		r.Post("/refresh", appAction(func(app string, q refreshRequest) error { return argo.Refresh(app, q.Hard) }))
		r.Post("/terminate", appAction(func(app string, _ struct{}) error { return argo.Terminate(app) }))
	})
	return r
}

func projectRoutes(argo sim.ArgoCD) http.Handler {
	r := chi.NewRouter()
	r.Get("/", listHandler(argo.Projects))
	r.Post("/", jsonHandler(func(q projectRequest) (createResponse, error) {
		outcome, err := argo.CreateProject(&q.Project, q.Upsert)
		return createResponse{outcome}, err
	}))
	r.Post("/{name}/delete", func(w http.ResponseWriter, r *http.Request) {
		respond(w, struct{}{}, argo.DeleteProject(chi.URLParam(r, "name")))
	})
	return r
}

func applicationSetRoutes(argo sim.ArgoCD) http.Handler {
	r := chi.NewRouter()
	r.Get("/", listHandler(argo.ApplicationSets))
	r.Post("/generate", jsonHandler(argo.Generate))
	return r
}

func appName(r *http.Request) string {
	return chi.URLParam(r, "namespace") + "/" + chi.URLParam(r, "name")
}

func listHandler[T any](list func() ([]T, error)) http.HandlerFunc {
	return jsonHandler(func(struct{}) ([]T, error) { return list() })
}

// appAction returns a handler that runs an action on the Application named in the URL.
func appAction[Request any](action func(app string, q Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		jsonHandler(func(q Request) (struct{}, error) { return struct{}{}, action(appName(r), q) })(w, r)
	}
}

// projectNames returns the names of the AppProjects that an Application can belong to.
func projectNames(argo sim.ArgoCD) ([]string, error) {
	projects, err := argo.Projects()
	var names []string
	for _, project := range projects {
		if project.Namespace == api.Namespace {
			names = append(names, project.Name)
		}
	}
	return names, err
}
