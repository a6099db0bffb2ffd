package reconciler

import (
	"errors"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// This file has the checks that Argo CD's API server makes before it writes. Their arguments need not be
// stored objects. They do not change the simulation, but may release the world lock while they fetch.

// Validate returns an error if an Application's project or destination is not valid. If render is true, it also
// returns an error if the sources cannot be rendered.
func (r *Reconciler) Validate(app *api.Application, render bool) error {
	return r.apps.Validate(app, render)
}

// Resolve returns the commit or chart version that each source's target revision resolves to now. If revisions has
// an entry for each source, the entries that are not empty replace the target revisions.
func (r *Reconciler) Resolve(app *api.Application, revisions []string) ([]string, error) {
	resolved, err := r.apps.Resolve(app, revisions)
	return resolved, errors.Unwrap(err) // drop the prefix that a ComparisonError's message has
}

// Generate returns the Applications that an ApplicationSet would create.
func (r *Reconciler) Generate(set *api.ApplicationSet) ([]*api.Application, error) {
	return r.sets.Generate(set)
}

// Windows is the state of an Application's sync windows at one moment.
type Windows struct {
	Assigned []api.SyncWindow `json:"assigned,omitempty"`
	// Automated and Manual are true if a sync of that kind may start.
	Automated bool `json:"automated"`
	Manual    bool `json:"manual"`
}

// Windows evaluates the sync windows of an Application's project. A malformed window allows no sync, and is
// returned as the error. Under [Config.OpenSyncWindows], the answer is whether a sync may start within a year.
func (r *Reconciler) Windows(app *api.Application) (Windows, error) {
	var assigned project.Windows
	if p := project.Validate(r.installation.home, r.installation.Settings(), app).Project; p != nil {
		assigned = p.Windows(app)
	}
	automated, _ := r.apps.WindowsPermit(assigned, false, time.Time{})
	manual, err := r.apps.WindowsPermit(assigned, true, time.Time{})
	return Windows{Assigned: assigned, Automated: automated, Manual: manual}, err
}
