package cronjob

import (
	"time"
	_ "time/tzdata" // a time zone must be known on a machine without a database of them

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxMissed is how many start times may be missed before a warning is recorded.
const maxMissed = 100

// parseSchedule parses a CronJob's schedule. Without a timeZone, the schedule uses the zone of the times that
// it is given, which is always UTC.
func parseSchedule(spec *batchv1.CronJobSpec) (cron.Schedule, error) {
	if spec.TimeZone != nil {
		return cron.ParseStandard("TZ=" + *spec.TimeZone + " " + spec.Schedule)
	}
	return cron.ParseStandard(spec.Schedule)
}

// startTimes holds the start times on either side of the present. A zero time means that there is none.
type startTimes struct {
	due     time.Time // the most recent start time that has passed
	next    time.Time
	tooMany bool // more than maxMissed start times have passed
}

// findStartTimes returns the start times around now, ignoring those that are not later than after.
func findStartTimes(schedule cron.Schedule, after, now time.Time) startTimes {
	t := startTimes{next: schedule.Next(after.UTC())}
	for missed := 0; !t.next.IsZero() && !t.next.After(now); missed++ {
		if missed == maxMissed {
			t.tooMany = true
			if shortcuts.Enabled() {
				t.next = recentStartFast(schedule, now)
			}
		}
		t.due, t.next = t.next, schedule.Next(t.next)
	}
	return t
}

// recentStartFast returns a start time shortly before now. It is a shortcut past the earlier start times,
// which is safe because only the most recent one is run.
func recentStartFast(schedule cron.Schedule, now time.Time) time.Time {
	for back := time.Minute; ; back *= 2 {
		if start := schedule.Next(now.Add(-back)); !start.After(now) {
			return start
		}
	}
}
