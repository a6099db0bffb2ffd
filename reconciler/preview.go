package reconciler

import (
	"errors"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// These are the questions that Argo CD's API server asks before it writes. Their
// subjects need not be stored. They change nothing in the simulation, but may
// give up the turn while they fetch.

// Validate says why an Application would not be accepted: because of its project
// or destination or, if render is set, because its sources give no manifests.
func (r *Reconciler) Validate(app *api.Application, render bool) error {
	return r.apps.Validate(app, render)
}

// Resolve returns the commit or version that each source's revision stands for
// now. If there is a revision for each source, those that are not empty are used instead.
func (r *Reconciler) Resolve(app *api.Application, revisions []string) ([]string, error) {
	resolved, err := r.apps.Resolve(app, revisions)
	return resolved, errors.Unwrap(err) // without what a ComparisonError puts before it
}

// Generate returns the Applications that an ApplicationSet would make.
func (r *Reconciler) Generate(set *api.ApplicationSet) ([]*api.Application, error) {
	return r.sets.Generate(set)
}

// Windows is what an Application's sync windows say at one moment.
type Windows struct {
	Assigned []api.SyncWindow `json:"assigned,omitempty"`
	// Automated and Manual say whether a sync of that sort may begin.
	Automated bool `json:"automated"`
	Manual    bool `json:"manual"`
}

// Windows consults an Application's project. A malformed window allows nothing, and is the error.
func (r *Reconciler) Windows(app *api.Application) (Windows, error) {
	var assigned project.Windows
	if p := project.Admit(r.installation.home, r.installation.Settings(), app).Project; p != nil {
		assigned = p.Windows(app)
	}
	automated, _ := assigned.Permit(r.host.Now(), false, time.Time{})
	manual, err := assigned.Permit(r.host.Now(), true, time.Time{})
	return Windows{Assigned: assigned, Automated: automated, Manual: manual}, err
}
