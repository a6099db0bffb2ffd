package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

// repositoryRoutes serves the editor for hosted repositories.
func repositoryRoutes(cluster *sim.Cluster) http.Handler {
	tools := cluster.ToolAPI()
	r := chi.NewRouter()
	r.Post("/branch", jsonHandler(tools.ReadBranch))
	r.Post("/file", jsonHandler(tools.ReadFile))
	r.Post("/commit", jsonHandler(tools.CommitFile))
	return r
}
