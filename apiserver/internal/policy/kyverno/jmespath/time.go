package jmespath

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	library "github.com/kyverno/go-jmespath"
)

func (ev *evaluator) timeFunctions() []library.FunctionEntry {
	now := func(arguments) any { return ev.Now().UTC().Format(time.RFC3339) }
	return []library.FunctionEntry{
		total("time_now", "", now),
		total("time_now_utc", "", now),
		define("time_since", "string string string", ev.timeSince),
		define("time_parse", "string string", timeParse),
		define("time_utc", "string", onTimes(func(t []time.Time) any { return t[0].UTC().Format(time.RFC3339) })),
		define("time_to_cron", "string", onTimes(func(t []time.Time) any { return Cron(t[0]) })),
		define("time_diff", "string string", onTimes(func(t []time.Time) any { return t[1].Sub(t[0]).String() })),
		define("time_before", "string string", onTimes(func(t []time.Time) any { return t[0].Before(t[1]) })),
		define("time_after", "string string", onTimes(func(t []time.Time) any { return t[0].After(t[1]) })),
		define("time_between", "string string string", onTimes(func(t []time.Time) any { return t[0].After(t[1]) && t[0].Before(t[2]) })),
		define("time_add", "string string", onTimeAndDuration(time.Time.Add)),
		define("time_truncate", "string string", onTimeAndDuration(time.Time.Truncate)),
	}
}

// Cron returns the cron schedule that names a time's minute.
func Cron(t time.Time) string {
	return fmt.Sprintf("%d %d %d %d %d", t.Minute(), t.Hour(), t.Day(), t.Month(), t.Weekday())
}

// parseTime is time.Parse without the machine's own time zone.
func parseTime(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, time.UTC)
}

func onTimes(body func([]time.Time) any) func(arguments) (any, error) {
	return func(a arguments) (_ any, err error) {
		times := make([]time.Time, len(a))
		for i := range a {
			if times[i], err = parseTime(time.RFC3339, a.text(i)); err != nil {
				return nil, err
			}
		}
		return body(times), nil
	}
}

func onTimeAndDuration(body func(time.Time, time.Duration) time.Time) func(arguments) (any, error) {
	return func(a arguments) (any, error) {
		t, timeErr := parseTime(time.RFC3339, a.text(0))
		duration, durationErr := time.ParseDuration(a.text(1))
		return body(t, duration).Format(time.RFC3339), cmp.Or(timeErr, durationErr)
	}
}

// timeSince takes a layout, a start and an end. The layout defaults to RFC 3339, and the end to now.
func (ev *evaluator) timeSince(a arguments) (any, error) {
	layout, end := cmp.Or(a.text(0), time.RFC3339), ev.Now()
	start, err := parseTime(layout, a.text(1))
	if err == nil && a.text(2) != "" {
		end, err = parseTime(layout, a.text(2))
	}
	return end.Sub(start).String(), err
}

// timeParse takes a layout and a time. A layout that is a number means seconds since 1970.
func timeParse(a arguments) (any, error) {
	if _, err := strconv.ParseInt(a.text(0), 10, 64); err == nil {
		seconds, err := strconv.ParseInt(a.text(1), 10, 64)
		return time.Unix(seconds, 0).UTC().Format(time.RFC3339), err
	}
	t, err := parseTime(a.text(0), a.text(1))
	return t.Format(time.RFC3339), err
}
