package reconciler

import (
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
)

// OperationReport holds the details behind an Application's status.operationState.
type OperationReport struct {
	// Tasks lists the tasks of the latest attempt in order, including those that have not run. It leaves out an
	// object that has been pruned. It is empty if no attempt has begun, or if the manifests cannot be rendered.
	Tasks []Task `json:"tasks,omitempty"`
	// RetryAt is the time of the next attempt, if the operation is between two attempts.
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// InspectOperation reports on an Application's running or last operation. It does not change the simulation, but
// may release the world lock while it renders.
func (r *Reconciler) InspectOperation(app apiserver.Ref) OperationReport {
	inspection := r.apps.InspectOperation(app)
	report := OperationReport{RetryAt: inspection.RetryAt}
	for _, task := range inspection.Plan {
		report.Tasks = append(report.Tasks, newTask(task, slices.Contains(inspection.Awaited, task)))
	}
	return report
}
