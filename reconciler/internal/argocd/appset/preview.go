package appset

import "github.com/gitopsim/gitopsim/reconciler/api"

// Generate returns the Applications that a set, which need not be stored, would
// make now. It leaves no trace, and may give up the turn.
func (c *Controller) Generate(set *api.ApplicationSet) ([]*api.Application, error) {
	onlooker := *c
	onlooker.repos = c.repos.Onlooker()
	run := (&pass{Controller: &onlooker, set: set, flags: c.installation.Settings().Sets}).run(true)
	run.Engine.Seed = func() uint64 { return 1 } // drawing would change what the simulation draws next
	batches, err := run.Parameters()
	if err != nil {
		return nil, err
	}
	return run.Applications(batches)
}
