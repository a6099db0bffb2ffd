package app

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// poll runs for each Application once per poll interval. It refreshes the Application only if the last
// comparison has expired, so at the default settings the refreshes of an idle Application are 120 to 300 s
// apart.
func (c *Controller) poll(app apiserver.Ref) {
	if c.home.Get(app) == nil {
		return
	}
	c.schedulePoll(app)
	if !c.pollFast(app) {
		c.FlushDeferredWrites()
		c.refresh(app)
	}
}

// schedulePoll schedules an Application's poll for the next multiple of the poll interval, plus jitter.
func (c *Controller) schedulePoll(app apiserver.Ref) {
	timers := c.Settings().Timers
	interval := timers.Poll
	if timers.HardRefresh > 0 && (interval == 0 || timers.HardRefresh < interval) {
		interval = timers.HardRefresh
	}
	if interval <= 0 {
		return
	}
	now, task := c.host.Now(), taskFor(pollTask, app)
	wait := now.Truncate(interval).Add(interval).Sub(now)
	if timers.Jitter >= time.Millisecond {
		wait += time.Duration(c.host.Rand("jitter", task)%uint64(timers.Jitter.Milliseconds())) * time.Millisecond
	}
	c.host.SchedulePoll(task, wait)
}

// SettingsChanged applies new settings to the existing Applications: polling may have been turned on, or
// another namespace may now be watched.
func (c *Controller) SettingsChanged() {
	for _, object := range c.home.List(api.ApplicationKind, "") {
		ref := apiserver.RefTo(object)
		c.schedulePoll(ref)
		if app := c.read(ref); app != nil && app.Status.Sync.Status == "" {
			c.host.Schedule(taskFor(refreshTask, ref), reactionDelay)
		}
	}
}
