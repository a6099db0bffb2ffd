package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

// repositoryRoutes serves the editor for hosted repositories.
func repositoryRoutes(cluster *sim.Cluster) http.Handler {
	console := cluster.Console()
	r := chi.NewRouter()
	r.Post("/branch", jsonHandler(console.ReadBranch))
	r.Post("/file", jsonHandler(console.ReadFile))
	r.Post("/commit", jsonHandler(console.CommitFile))
	return r
}
