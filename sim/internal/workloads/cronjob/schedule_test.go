package cronjob

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
)

func TestFindStartTimes(t *testing.T) {
	const layout = "Jan 2 15:04"
	now := time.Date(2026, 3, 10, 12, 7, 0, 0, time.UTC)
	for _, test := range []struct {
		schedule, zone string
		since          time.Duration
		due, next      string
		tooMany        bool
	}{
		{"*/5 * * * *", "UTC", time.Minute, "", "Mar 10 12:10", false},
		{"*/5 * * * *", "UTC", time.Hour, "Mar 10 12:05", "Mar 10 12:10", false},
		{"* * * * *", "UTC", 20 * 365 * 24 * time.Hour, "Mar 10 12:07", "Mar 10 12:08", true},
		{"0 21 * * *", "Asia/Tokyo", time.Hour, "Mar 10 12:00", "Mar 11 12:00", false},
		{"0 0 30 2 *", "UTC", time.Hour, "", "", false},
	} {
		schedule, err := parseSchedule(&batchv1.CronJobSpec{Schedule: test.schedule, TimeZone: &test.zone})
		if err != nil {
			t.Fatal(err)
		}
		format := func(at time.Time) string {
			if at.IsZero() {
				return ""
			}
			return at.Format(layout)
		}
		if got := findStartTimes(schedule, now.Add(-test.since), now); format(got.due) != test.due || format(got.next) != test.next || got.tooMany != test.tooMany {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
