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
		c.note(ref, func(n *notes) { n.RepoFailingSince, n.NextWave = time.Time{}, time.Time{} })
		c.nudge(ref, levelRecent)
	}
}
