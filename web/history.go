package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gitopsim/gitopsim/sim"
)

type snapshotRequest struct {
	Name string `json:"name"`
}

func historyRoutes(cluster *sim.Cluster) http.Handler {
	snapshots := func(act func(name string) error) http.HandlerFunc {
		return answer(func(q snapshotRequest) ([]string, error) {
			if err := act(q.Name); err != nil {
				return nil, err
			}
			return cluster.Snapshots()
		})
	}
	r := chi.NewRouter()
	r.Post("/timeline", answer(func(filter sim.Filter) ([]sim.Change, error) { return cluster.Timeline(filter), nil }))
	r.Post("/why", answer(cluster.Why))
	r.Get("/recording", answer(func(struct{}) (string, error) {
		recording, err := cluster.Record()
		return string(recording), err
	}))
	r.Get("/snapshots", snapshots(func(string) error { return nil }))
	r.Post("/snapshots/save", snapshots(cluster.SaveSnapshot))
	r.Post("/snapshots/restore", snapshots(cluster.RestoreSnapshot))
	return r
}

// answer makes a route of a function from a JSON request to a JSON answer.
func answer[Request, Answer any](work func(Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if !read(w, r, &request) {
			return
		}
		body, err := work(request)
		respond(w, body, err)
	}
}

// respond sends an answer or, with the status that fits it, an error.
func respond(w http.ResponseWriter, body any, err error) {
	switch refusal, ok := errors.AsType[*apierrors.StatusError](err); {
	case ok:
		fail(w, int(refusal.Status().Code), err)
	case errors.Is(err, sim.ErrNotFound):
		fail(w, http.StatusNotFound, err)
	case err != nil:
		fail(w, http.StatusBadRequest, err)
	default:
		reply(w, http.StatusOK, body)
	}
}
