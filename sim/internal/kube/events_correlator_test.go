package kube

import (
	"fmt"
	"testing"
	"time"
)

func TestEventCorrelator(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	same := func(int) string { return "again" }
	different := func(i int) string { return fmt.Sprint("pod ", i) }
	for _, test := range []struct {
		name    string
		events  int
		apart   time.Duration
		message func(int) string
		want    correlationResult
		count   int32
	}{
		{"repeats are counted", 3, 0, same, correlationResult{message: "again"}, 3},
		{"nine distinct messages are not combined", 9, 0, different, correlationResult{message: "pod 9"}, 1},
		{"messages are combined from the tenth", 12, 0, different, correlationResult{message: "(combined from similar events): pod 12"}, 3},
		{"messages far apart in time are not combined", 12, 11 * time.Minute, different, correlationResult{message: "pod 12"}, 1},
		{"a burst of 25 passes", 25, 0, same, correlationResult{message: "again"}, 25},
		{"the 26th is dropped but counted", 26, 0, same, correlationResult{message: "again", dropped: true}, 26},
		{"one more passes after five minutes", 31, 10 * time.Second, same, correlationResult{message: "again"}, 31},
	} {
		t.Run(test.name, func(t *testing.T) {
			var correlator eventCorrelator
			var got correlationResult
			for i := range test.events {
				correlator, got = correlator.record(eventKey{Reason: "Tested", Message: test.message(i + 1)}, start.Add(time.Duration(i)*test.apart))
			}
			if count := correlator.Series[len(correlator.Series)-1].Count; got != test.want || count != test.count {
				t.Errorf("got %+v with count %d, want %+v with count %d", got, count, test.want, test.count)
			}
		})
	}
}
