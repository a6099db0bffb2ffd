package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

type rewindRequest struct {
	Time time.Time `json:"time"`
}

type rewindResponse struct {
	clockState
	// From is the time at which the clock stood before the rewind.
	From time.Time `json:"from"`
}

func rewindToHandler(cluster *sim.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		jsonHandler(func(q rewindRequest) (rewindResponse, error) { return rewindTo(r.Context(), cluster, q.Time) })(w, r)
	}
}

// rewindTo pauses the clock and rewinds to a time. Unlike a duration, a time stays right while the clock moves.
func rewindTo(ctx context.Context, cluster *sim.Cluster, target time.Time) (rewindResponse, error) {
	earliest := cluster.Earliest()
	switch {
	case target.IsZero():
		return rewindResponse{}, errors.New(`give the "time" to rewind to`)
	case target.Before(earliest.Truncate(time.Millisecond)): // a browser's times have whole milliseconds
		return rewindResponse{}, fmt.Errorf("cannot rewind to %s: the past is now kept only from %s", target.Format(time.DateTime), earliest.Format(time.DateTime))
	case target.Before(earliest):
		target = earliest
	}
	if now := cluster.Now(); !target.Before(now) {
		return rewindResponse{}, fmt.Errorf("cannot rewind to %s: the clock is already at %s", target.Format(time.DateTime), now.Format(time.DateTime))
	}
	if err := cluster.SetSpeed(sim.Paused); err != nil {
		return rewindResponse{}, err
	}
	from := cluster.Now()
	err := cluster.Rewind(ctx, from.Sub(target))
	return rewindResponse{clockState: readClock(cluster), From: from}, err
}
