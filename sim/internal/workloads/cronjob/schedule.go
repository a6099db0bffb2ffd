package cronjob

import (
	"time"
	_ "time/tzdata" // a time zone must be known on a machine without a database of them

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
)

// manyMissed is how many missed start times earn a warning.
const manyMissed = 100

// parseSchedule reads a CronJob's schedule. Without a zone it follows that of
// the times it is given, which are always UTC.
func parseSchedule(spec *batchv1.CronJobSpec) (cron.Schedule, error) {
	if spec.TimeZone != nil {
		return cron.ParseStandard("TZ=" + *spec.TimeZone + " " + spec.Schedule)
	}
	return cron.ParseStandard(spec.Schedule)
}

// timetable is where an instant lies in a schedule. A zero time means that there is none.
type timetable struct {
	due     time.Time // the latest start time that has passed
	next    time.Time
	tooMany bool // more than manyMissed have passed
}

// consult looks at the start times later than after.
func consult(schedule cron.Schedule, after, now time.Time) timetable {
	t := timetable{next: schedule.Next(after.UTC())}
	for missed := 0; !t.next.IsZero() && !t.next.After(now); missed++ {
		if missed == manyMissed {
			t.tooMany, t.next = true, recentStart(schedule, now)
		}
		t.due, t.next = t.next, schedule.Next(t.next)
	}
	return t
}

// recentStart finds a start time shortly before now without walking through all that came earlier.
func recentStart(schedule cron.Schedule, now time.Time) time.Time {
	for back := time.Minute; ; back *= 2 {
		if start := schedule.Next(now.Add(-back)); !start.After(now) {
			return start
		}
	}
}
