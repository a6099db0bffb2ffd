package appset

import "github.com/gitopsim/gitopsim/reconciler/api"

// Generate returns the Applications that a set would create now. The set need not be stored. Generate changes
// no state, and may release the world lock.
func (c *Controller) Generate(set *api.ApplicationSet) ([]*api.Application, error) {
	readOnly := *c
	readOnly.repos = c.repos.ReadOnly()
	run := (&reconcilePass{Controller: &readOnly, set: set, flags: c.installation.Settings().ApplicationSets}).generatorRun(true)
	run.Expander.Seed = func() uint64 { return 1 } // calling Rand would change the simulation's later random numbers
	outputs, err := run.Parameters()
	if err != nil {
		return nil, err
	}
	return run.Applications(outputs)
}
