package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

func labRoutes(cluster *sim.Cluster) http.Handler {
	r := chi.NewRouter()
	r.Get("/", jsonHandler(func(struct{}) (*sim.Lab, error) { return cluster.Lab() }))
	r.Post("/verify", func(w http.ResponseWriter, r *http.Request) {
		if err := cluster.VerifyLab(r.Context()); errors.Is(err, sim.ErrUnsolved) {
			writeError(w, http.StatusConflict, err)
		} else {
			respond(w, struct{}{}, err)
		}
	})
	return r
}
