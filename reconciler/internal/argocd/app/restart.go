package app

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Restart forgets what the real controller keeps only in memory, and schedules a refresh of every
// Application. A running operation continues from its stored status.
func (c *Controller) Restart() {
	for _, object := range c.home.List(api.ApplicationKind, "") {
		ref := apiserver.RefTo(object)
		c.updateInternalState(ref, func(s *internalState) { s.RepoFailingSince, s.NextWave = time.Time{}, time.Time{} })
		c.scheduleRefresh(ref, levelRecent)
	}
}
