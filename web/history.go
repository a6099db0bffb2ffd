package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

type snapshotRequest struct {
	Name string `json:"name"`
}

func historyRoutes(cluster *sim.Cluster) http.Handler {
	snapshots := func(act func(name string) error) http.HandlerFunc {
		return jsonHandler(func(q snapshotRequest) ([]string, error) {
			if err := act(q.Name); err != nil {
				return nil, err
			}
			return cluster.Snapshots()
		})
	}
	r := chi.NewRouter()
	r.Post("/timeline", jsonHandler(func(filter sim.Filter) ([]sim.Change, error) { return cluster.Timeline(filter), nil }))
	r.Post("/why", jsonHandler(cluster.Why))
	r.Get("/recording", jsonHandler(func(struct{}) (string, error) {
		recording, err := cluster.Record()
		return string(recording), err
	}))
	r.Get("/snapshots", snapshots(func(string) error { return nil }))
	r.Post("/snapshots/save", snapshots(cluster.SaveSnapshot))
	r.Post("/snapshots/restore", snapshots(cluster.RestoreSnapshot))
	return r
}
