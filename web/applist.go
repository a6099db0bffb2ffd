package web

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim"
)

// appRow is one row of the dashboard's list of apps.
type appRow struct {
	Group       string            `json:"group"`
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Project     string            `json:"project"`
	Destination destination       `json:"destination"`
	// RepoURL, Path and Target describe the first source. Path may be a chart's name.
	RepoURL    string   `json:"repoURL,omitempty"`
	Path       string   `json:"path,omitempty"`
	Target     string   `json:"target,omitempty"`
	Automated  bool     `json:"automated,omitempty"`
	Deleting   bool     `json:"deleting,omitempty"`
	Sync       string   `json:"sync"`
	Health     string   `json:"health"`
	Conditions []string `json:"conditions,omitempty"`
	// Message completes a sentence that starts with the app's name.
	Message   string          `json:"message,omitempty"`
	Revision  string          `json:"revision,omitempty"`
	DependsOn []apiserver.Ref `json:"dependsOn,omitempty"`
	// Phase is the phase of the latest sync. At is when that sync finished or, if it is running, when it started.
	Phase  string      `json:"phase,omitempty"`
	At     metav1.Time `json:"at,omitzero"`
	DryRun bool        `json:"dryRun,omitempty"`
}

type destination struct {
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// listApps returns a row for each app of every engine.
func listApps(cluster *sim.Cluster) ([]appRow, error) {
	apps, err := cluster.ToolAPI().Apps()
	if err != nil {
		return nil, err
	}
	rows := make([]appRow, len(apps))
	for i, app := range apps {
		display := app.Display
		rows[i] = appRow{
			Group: app.Ref.Group, Kind: app.Ref.Kind, Namespace: app.Ref.Namespace, Name: app.Ref.Name, Labels: app.Labels, Project: display.Project,
			Destination: destination{Server: app.Destination.Server, Namespace: app.Destination.Namespace, Name: app.Destination.ClusterName},
			RepoURL:     app.Source.RepoURL, Path: app.Source.Path, Target: app.Source.TargetRevision,
			Automated: app.Automated, Deleting: app.Deleting,
			Sync: display.Sync, Health: display.Health, Conditions: display.Conditions,
			Message: app.Status.Message, Revision: app.Revision, DependsOn: app.Dependencies,
			Phase: display.LastSyncPhase, At: metav1.NewTime(display.LastSyncTime), DryRun: display.LastSyncDryRun,
		}
	}
	return rows, nil
}
