package web

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// setting is what a new Application may choose from, and what the cluster has had to assume.
type setting struct {
	Projects []string `json:"projects"`
	// Servers maps each cluster's name to its address.
	Servers      map[string]string `json:"servers"`
	Repositories []string          `json:"repositories"`
	Notices      []string          `json:"notices"`
}

func describeSetting(cluster *sim.Cluster) (setting, error) {
	objects, err := cluster.Console().Objects("")
	if err != nil {
		return setting{}, err
	}
	s := setting{Servers: cluster.Console().Servers(), Repositories: cluster.Console().Repositories(), Notices: cluster.Notices()}
	for _, project := range objects.List(api.AppProjectKind, api.Namespace) {
		s.Projects = append(s.Projects, project.GetName())
	}
	return s, nil
}

// row is an Application as the fleet shows it.
type row struct {
	Namespace   string                     `json:"namespace"`
	Name        string                     `json:"name"`
	Labels      map[string]string          `json:"labels,omitempty"`
	Project     string                     `json:"project"`
	Destination api.ApplicationDestination `json:"destination"`
	// RepoURL, Path and Target are those of the first source. Path may be a chart's name.
	RepoURL    string               `json:"repoURL,omitempty"`
	Path       string               `json:"path,omitempty"`
	Target     string               `json:"target,omitempty"`
	Automated  bool                 `json:"automated,omitempty"`
	Deleting   bool                 `json:"deleting,omitempty"`
	Sync       api.SyncStatusCode   `json:"sync"`
	Health     api.HealthStatusCode `json:"health"`
	Conditions []api.ConditionType  `json:"conditions,omitempty"`
	// Phase and At tell of the last operation: when it finished or, until then, started.
	Phase api.OperationPhase `json:"phase,omitempty"`
	At    metav1.Time        `json:"at,omitzero"`
}

// outline is the part of an Application that a row needs. Most of the cost of
// decoding a whole one lies in its lists of resources, results and history.
type outline struct {
	Spec   api.ApplicationSpec `json:"spec"`
	Status struct {
		Sync struct {
			Status api.SyncStatusCode `json:"status"`
		} `json:"sync"`
		Health         api.HealthStatus           `json:"health"`
		Conditions     []api.ApplicationCondition `json:"conditions"`
		OperationState struct {
			Phase      api.OperationPhase `json:"phase"`
			StartedAt  metav1.Time        `json:"startedAt"`
			FinishedAt metav1.Time        `json:"finishedAt"`
		} `json:"operationState"`
	} `json:"status"`
}

func listFleet(cluster *sim.Cluster) ([]row, error) {
	objects, err := cluster.Console().Objects("")
	if err != nil {
		return nil, err
	}
	apps := objects.List(api.ApplicationKind, "")
	rows := slices.Grow([]row{}, len(apps))
	for _, stored := range apps {
		app, err := api.Decode[outline](stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", apiserver.RefTo(stored), err)
		}
		rows = append(rows, rowOf(stored, app))
	}
	return rows, nil
}

func rowOf(meta metav1.Object, app *outline) row {
	operation := app.Status.OperationState
	r := row{
		Namespace: meta.GetNamespace(), Name: meta.GetName(), Labels: meta.GetLabels(), Deleting: meta.GetDeletionTimestamp() != nil,
		Project: app.Spec.ProjectName(), Destination: app.Spec.Destination, Automated: app.Spec.SyncPolicy.IsAutomated(),
		Sync: cmp.Or(app.Status.Sync.Status, "Unknown"), Health: cmp.Or(app.Status.Health.Status, "Unknown"),
		Phase: operation.Phase, At: cmp.Or(operation.FinishedAt, operation.StartedAt),
	}
	if sources := app.Spec.AllSources(); len(sources) > 0 {
		r.RepoURL, r.Path, r.Target = sources[0].RepoURL, cmp.Or(sources[0].Chart, sources[0].Path), sources[0].TargetRevision
	}
	for _, condition := range app.Status.Conditions {
		r.Conditions = append(r.Conditions, condition.Type)
	}
	return r
}
