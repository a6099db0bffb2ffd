package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

type snapshotRequest struct {
	Name string `json:"name"`
	// Force lets a save replace the snapshot that has the name.
	Force bool `json:"force"`
}

func historyRoutes(cluster *sim.Cluster) http.Handler {
	snapshots := func(act func(snapshotRequest) error) http.HandlerFunc {
		return jsonHandler(func(q snapshotRequest) ([]string, error) {
			if err := act(q); err != nil {
				return nil, err
			}
			return cluster.Snapshots()
		})
	}
	r := chi.NewRouter()
	r.Post("/timeline", jsonHandler(func(filter sim.Filter) ([]sim.Change, error) { return cluster.Timeline(filter), nil }))
	r.Post("/why", jsonHandler(cluster.Why))
	r.Get("/recording", func(w http.ResponseWriter, r *http.Request) {
		record := cluster.Record
		if r.URL.Query().Get("showSecrets") == "true" {
			record = cluster.RecordWithSecrets
		}
		recording, err := record()
		respond(w, string(recording), err)
	})
	r.Get("/snapshots", snapshots(func(snapshotRequest) error { return nil }))
	r.Post("/snapshots/save", snapshots(func(q snapshotRequest) error {
		if q.Force {
			return cluster.ReplaceSnapshot(q.Name)
		}
		return cluster.SaveSnapshot(q.Name)
	}))
	r.Post("/snapshots/restore", snapshots(func(q snapshotRequest) error { return cluster.RestoreSnapshot(q.Name) }))
	return r
}
