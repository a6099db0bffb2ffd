package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/sim"
)

// clockState is the response of every clock route.
type clockState struct {
	Now   time.Time `json:"now"`
	Speed sim.Speed `json:"speed"`
	// Earliest is how far back the clock can be rewound.
	Earliest time.Time `json:"earliest"`
}

func readClock(cluster *sim.Cluster) clockState {
	return clockState{Now: cluster.Now(), Speed: cluster.Speed(), Earliest: cluster.Earliest()}
}

type clockRequest struct {
	Duration metav1.Duration `json:"duration"`
	Speed    sim.Speed       `json:"speed"`
}

func clockRoutes(cluster *sim.Cluster) http.Handler {
	act := func(do func(context.Context, clockRequest) error) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var request clockRequest
			if !readJSON(w, r, &request) {
				return
			}
			switch err := do(r.Context(), request); {
			case errors.Is(err, sim.ErrUnsettled):
				writeError(w, http.StatusConflict, err)
			case err != nil:
				writeError(w, http.StatusBadRequest, err)
			default:
				writeJSON(w, http.StatusOK, readClock(cluster))
			}
		}
	}
	r := chi.NewRouter()
	r.Get("/", act(func(context.Context, clockRequest) error { return nil }))
	r.Post("/advance", act(func(ctx context.Context, q clockRequest) error { return cluster.Advance(ctx, q.Duration.Duration) }))
	r.Post("/settle", act(func(ctx context.Context, q clockRequest) error { return cluster.Settle(ctx, q.Duration.Duration) }))
	r.Post("/rewind", act(func(ctx context.Context, q clockRequest) error { return cluster.Rewind(ctx, q.Duration.Duration) }))
	r.Post("/rewind-to", rewindToHandler(cluster))
	r.Post("/step", act(func(ctx context.Context, _ clockRequest) error { return cluster.Step(ctx) }))
	r.Post("/speed", act(func(_ context.Context, q clockRequest) error { return cluster.SetSpeed(q.Speed) }))
	r.Post("/resume", act(func(context.Context, clockRequest) error { return cluster.Resume() }))
	return r
}
