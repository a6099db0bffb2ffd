package app

import (
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func TestBackoffWait(t *testing.T) {
	for name, test := range map[string]struct {
		backoff  *api.Backoff
		exponent int64
		want     time.Duration
	}{
		"the default first wait": {nil, 1, 10 * time.Second},
		"the default maximum":    {nil, 6, 3 * time.Minute},
		"bare numbers":           {&api.Backoff{Duration: "7", Factor: new(int64(3)), MaxDuration: "600"}, 2, 63 * time.Second},
		"no maximum":             {&api.Backoff{MaxDuration: "0"}, 5000, maxBackoff},
		"a zero duration":        {&api.Backoff{Duration: "0"}, 5000, 0},
	} {
		if got, err := backoffWait(test.backoff, test.exponent); got != test.want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, test.want)
		}
	}
}

func TestAfterFailure(t *testing.T) {
	for name, test := range map[string]struct {
		retry      api.RetryStrategy
		count      int64
		terminated bool
		phase      api.OperationPhase
		message    string
	}{
		"no retries":        {phase: api.OperationFailed, message: "boom"},
		"one retry left":    {api.RetryStrategy{Limit: 5}, 4, false, api.OperationRunning, "boom. Retrying attempt #5 at 12:01PM."},
		"no retry left":     {api.RetryStrategy{Limit: 5}, 5, false, api.OperationFailed, "boom (retried 5 times)."},
		"unlimited retries": {api.RetryStrategy{Limit: -1}, 99, false, api.OperationRunning, "boom. Retrying attempt #100 at 12:03PM."},
		"terminated":        {api.RetryStrategy{Limit: -1}, 0, true, api.OperationFailed, "boom"},
		"a bad duration": {
			api.RetryStrategy{Limit: 1, Backoff: &api.Backoff{Duration: "soon"}}, 0, false,
			api.OperationError, "boom (failed to retry: unable to parse soon as a duration)",
		},
	} {
		state := api.OperationState{Phase: api.OperationFailed, Message: "boom", RetryCount: test.count, Operation: api.Operation{Retry: test.retry}}
		if got := afterFailure(state, test.terminated, *ago(0)); got.Phase != test.phase || got.Message != test.message {
			t.Errorf("%s: got %s %q, want %s %q", name, got.Phase, got.Message, test.phase, test.message)
		}
	}
}
