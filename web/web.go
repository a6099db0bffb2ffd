// Package web serves everything that a cluster offers besides the Kubernetes API: the dashboard, its JSON routes,
// and git. It uses plain HTTP on loopback.
package web

import (
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

// Handler serves a cluster to callers that present its token. A browser presents it once, at /login?token=TOKEN.
// Handler is for gitopsim's own commands, and is not part of the public API.
func Handler(cluster *sim.Cluster, token string) http.Handler {
	r := chi.NewRouter()
	r.Use(securityHeaders, requireLocalOrigin)
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	r.Get("/version", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, versions{Kubernetes: cluster.Version(), ArgoCD: sim.ArgoCDVersion})
	})
	r.Get("/login", credential(token).signIn)
	r.Group(func(r chi.Router) {
		r.Use(credential(token).require)
		r.Mount("/api/clock", clockRoutes(cluster))
		r.Mount("/api/history", historyRoutes(cluster))
		r.Mount("/api/apps", appRoutes(cluster.ArgoCD()))
		r.Mount("/api/projects", projectRoutes(cluster.ArgoCD()))
		r.Mount("/api/appsets", applicationSetRoutes(cluster.ArgoCD()))
		r.Mount("/api/flux", fluxRoutes(cluster))
		r.Mount("/api/lab", labRoutes(cluster))
		r.Mount("/git", gitRoutes(cluster))
		dashboardRoutes(r, cluster)
	})
	return r
}

func dashboardRoutes(r chi.Router, cluster *sim.Cluster) {
	pageRoutes(r)
	r.Get("/api/stream", streamHandler(cluster))
	r.Get("/api/fleet", jsonHandler(func(struct{}) ([]appRow, error) { return listApps(cluster) }))
	r.Get("/api/setting", jsonHandler(func(struct{}) (clusterInfo, error) { return getClusterInfo(cluster) }))
	r.Post("/api/commit", jsonHandler(func(q commitRequest) (string, error) { return cluster.ToolAPI().CommitMessage(q.RepoURL, q.Revision) }))
	r.Mount("/api/objects", objectRoutes(cluster))
	r.Mount("/api/repositories", repositoryRoutes(cluster))
	r.Mount("/api/trouble", troubleRoutes(cluster))
}

type commitRequest struct {
	RepoURL  string `json:"repoURL"`
	Revision string `json:"revision"`
}

// versions lists the releases that are modelled.
type versions struct {
	Kubernetes string `json:"kubernetes"`
	ArgoCD     string `json:"argoCD"`
}
