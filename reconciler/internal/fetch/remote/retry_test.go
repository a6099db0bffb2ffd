package remote

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestRetryWaits(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	for name, c := range map[string]struct {
		status     int
		retryAfter string
		want       []time.Duration
	}{
		"no header":            {http.StatusServiceUnavailable, "", []time.Duration{250 * ms, 500 * ms, s}},
		"seconds":              {http.StatusTooManyRequests, "7", []time.Duration{7 * s, 7 * s, 7 * s}},
		"a date":               {http.StatusServiceUnavailable, "Wed, 02 Jan 2030 03:04:09 GMT", []time.Duration{4 * s, 4 * s, 4 * s}},
		"a date in the past":   {http.StatusServiceUnavailable, "Wed, 02 Jan 2030 03:00:00 GMT", []time.Duration{250 * ms, 500 * ms, s}},
		"nonsense":             {http.StatusTooManyRequests, "-1", []time.Duration{250 * ms, 500 * ms, s}},
		"over a minute in all": {http.StatusTooManyRequests, "25", []time.Duration{25 * s, 25 * s}},
		"an hour":              {http.StatusTooManyRequests, "3600", nil},
		"a permanent failure":  {http.StatusNotFound, "1", nil},
	} {
		response := &http.Response{StatusCode: c.status, Header: http.Header{"Retry-After": {c.retryAfter}, "Date": {"Wed, 02 Jan 2030 03:04:05 GMT"}}}
		var policy retryPolicy
		var got []time.Duration
		for attempt := range 100 {
			wait, _ := policy.Retry(attempt, response, nil)
			if wait == noRetry {
				break
			}
			got = append(got, wait)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: waits are %v, want %v", name, got, c.want)
		}
	}
}
