package appset

import (
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/rollout"
)

// rolloutSteps returns the set's steps and whether it uses RollingSync. It returns nil and false if
// progressive syncs are disabled.
func (p *reconcilePass) rolloutSteps() (rollout.Steps, bool) {
	if !p.flags.ProgressiveSyncs {
		return nil, false
	}
	return rollout.StepsOf(&p.set.Spec)
}

// advanceRollout advances a RollingSync by editing the desired Applications and the set's status.
func (p *reconcilePass) advanceRollout(live, desired []*api.Application) error {
	steps, rolling := p.rolloutSteps()
	state := rollout.State{Steps: steps, Live: live, Desired: desired, SpecChanged: map[string]bool{}, Previous: p.set.Status.ApplicationStatus, Now: p.now}
	operations := map[string]*api.Operation{}
	if len(steps) > 0 {
		current := byName(live)
		for _, app := range desired {
			operations[app.Name] = rollout.DisableAutoSync(app)
			changed, err := p.specDiffers(current[app.Name], app)
			if err != nil {
				return err
			}
			state.SpecChanged[app.Name] = changed
		}
	}
	decision := rollout.Decide(state)
	for _, app := range desired {
		if decision.Sync[app.Name] {
			app.Operation = operations[app.Name]
		}
	}
	if !slices.EqualFunc(decision.Statuses, state.Previous, func(a, b api.RolloutStatus) bool { return a.Status == b.Status }) {
		p.schedule(verbSync, reactionDelay) // one transition may allow the next
	}
	p.reportRollout(decision, rolling)
	return nil
}
