package app

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

const defaultHistoryLimit = 10

// withHistory returns an Application's history with a successful sync appended, trimmed to
// revisionHistoryLimit.
func withHistory(app *api.Application, state *api.OperationState, now metav1.Time) []api.RevisionHistory {
	result, history := state.SyncResult, app.Status.History
	entry := api.RevisionHistory{DeployStartedAt: new(state.StartedAt), DeployedAt: now, InitiatedBy: state.Operation.InitiatedBy}
	if len(result.Sources) > 0 {
		entry.Sources, entry.Revisions = result.Sources, result.Revisions
	} else {
		entry.Source, entry.Revision = result.Source, result.Revision
	}
	if len(history) > 0 {
		entry.ID = history[len(history)-1].ID + 1
	}
	history = append(slices.Clone(history), entry)
	limit := int64(defaultHistoryLimit)
	if app.Spec.RevisionHistoryLimit != nil {
		limit = max(*app.Spec.RevisionHistoryLimit, 0)
	}
	return history[max(int64(len(history))-limit, 0):]
}
