package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Ending says, for each Application by name, what keeps it from being Synced
// and Healthy, or nothing if it is both.
type Ending map[string]string

// EndingOf reads a world as last published.
func EndingOf(w *world.World) Ending {
	ending := Ending{}
	for _, object := range w.Home.API.At(w.Store.Published()).List(api.ApplicationKind, "") {
		app, err := api.Decode[api.Application](object)
		if err != nil {
			continue
		}
		trouble := ""
		if status := app.Status; status.Sync.Status != api.Synced || status.Health.Status != api.Healthy {
			trouble = fmt.Sprintf("ends %s and %s", status.Sync.Status, status.Health.Status)
			if state := status.OperationState; state != nil && state.Phase != api.OperationSucceeded {
				trouble += fmt.Sprintf("; its sync is %s: %s", state.Phase, state.Message)
			}
		}
		ending[app.QualifiedName()] = trouble
	}
	return ending
}

// Shortfall names the Applications that converged in calm, but not in this ending.
func (e Ending) Shortfall(calm Ending) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(calm)) {
		trouble, exists := e[name]
		if !exists {
			trouble = "is never created"
		}
		if calm[name] == "" && trouble != "" {
			lines = append(lines, fmt.Sprintf("Application %s %s; without faults it converges", name, trouble))
		}
	}
	return strings.Join(lines, "\n")
}

// Moments returns the instants after since at which anything changed, counted from since.
func Moments(w *world.World, since time.Time) []time.Duration {
	var moments []time.Duration
	for entry := range journal.At(w.Store.Published()).Since(0) {
		if entry.Time.After(since) {
			moments = append(moments, entry.Time.Sub(since))
		}
	}
	return slices.Compact(moments)
}
