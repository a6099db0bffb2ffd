package appset

import (
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/rollout"
)

// rolloutSteps returns the set's steps and whether it uses RollingSync. It returns nil and false if
// progressive syncs are disabled.
func (p *pass) steps() (rollout.Steps, bool) {
	if !p.flags.ProgressiveSyncs {
		return nil, false
	}
	return rollout.StepsOf(&p.set.Spec)
}

// advanceRollout advances a RollingSync by editing the desired Applications and the set's status.
func (p *pass) roll(live, desired []*api.Application) error {
	steps, rolling := p.steps()
	state := rollout.State{Steps: steps, Live: live, Desired: desired, Stale: map[string]bool{}, Previous: p.set.Status.ApplicationStatus, Now: p.now}
	operations := map[string]*api.Operation{}
	if len(steps) > 0 {
		current := byName(live)
		for _, app := range desired {
			operations[app.Name] = rollout.TakeOver(app)
			stale, err := p.specDiffers(current[app.Name], app)
			if err != nil {
				return err
			}
			state.Stale[app.Name] = stale
		}
	}
	move := rollout.Next(state)
	for _, app := range desired {
		if move.Sync[app.Name] {
			app.Operation = operations[app.Name]
		}
	}
	if !slices.EqualFunc(move.Statuses, state.Previous, func(a, b api.RolloutStatus) bool { return a.Status == b.Status }) {
		p.wake(verbSync, reaction) // one transition may allow the next
	}
	p.reportRollout(move, rolling)
	return nil
}
