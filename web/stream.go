package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// pulseEvery is the most often that a page hears of change, however fast the cluster moves.
const pulseEvery = 250 * time.Millisecond

// pulse tells a page the time, and whether what it shows may be stale.
type pulse struct {
	clockState
	Revision int64 `json:"revision"`
	// Sequence is that of the journal's last entry. A commit moves it but not the Revision.
	Sequence uint64 `json:"sequence"`
}

func pulseOf(cluster *sim.Cluster) pulse {
	p := pulse{clockState: clockState{Now: cluster.Now(), Speed: cluster.Speed(), Earliest: cluster.Earliest()}, Revision: cluster.Console().Revision()}
	for _, last := range cluster.Timeline(sim.Filter{Last: 1}) {
		p.Sequence = last.Sequence
	}
	return p
}

// stream sends a pulse as a server-sent event at once, and then whenever it differs from the last.
func stream(cluster *sim.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		ticker := time.NewTicker(pulseEvery)
		defer ticker.Stop()
		var sent pulse
		for {
			if next := pulseOf(cluster); next != sent {
				data, _ := json.Marshal(next) // it is only times and numbers
				fmt.Fprintf(w, "data: %s\n\n", data)
				if http.NewResponseController(w).Flush() != nil {
					return
				}
				sent = next
			}
			select {
			case <-r.Context().Done():
				return
			case <-ticker.C:
			}
		}
	}
}
