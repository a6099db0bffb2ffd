package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// streamInterval is the shortest interval between updates, however fast the cluster changes.
const streamInterval = 250 * time.Millisecond

// streamUpdate gives a page the virtual time, and counters that show whether the page must reload its data.
type streamUpdate struct {
	clockState
	Revision int64 `json:"revision"`
	// Sequence is the number of the journal's last entry. A git commit changes Sequence but not Revision.
	Sequence uint64 `json:"sequence"`
}

func currentUpdate(cluster *sim.Cluster) streamUpdate {
	return streamUpdate{clockState: readClock(cluster), Revision: cluster.ToolAPI().Revision(), Sequence: cluster.ToolAPI().Sequence()}
}

// streamHandler sends server-sent events: the current state immediately, and then each time that it changes.
func streamHandler(cluster *sim.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		ticker := time.NewTicker(streamInterval)
		defer ticker.Stop()
		var sent streamUpdate
		for {
			if next := currentUpdate(cluster); next != sent {
				data, _ := json.Marshal(next) // times and numbers always encode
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
