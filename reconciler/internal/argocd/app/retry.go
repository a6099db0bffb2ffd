package app

import (
	"fmt"
	"math"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// maxBackoff keeps a backoff without a maximum from overflowing.
const maxBackoff = 100 * 365 * 24 * time.Hour

// backoffWait returns min(maxDuration, duration × factor^exponent).
func backoffWait(backoff *api.Backoff, exponent int64) (time.Duration, error) {
	if backoff == nil {
		backoff = &api.Backoff{}
	}
	duration, err := parseDuration(backoff.Duration, 5*time.Second)
	if err != nil {
		return 0, err
	}
	limit, err := parseDuration(backoff.MaxDuration, 3*time.Minute)
	if err != nil {
		return 0, err
	}
	if limit <= 0 {
		limit = maxBackoff
	}
	factor := 2.0
	if backoff.Factor != nil {
		factor = float64(*backoff.Factor)
	}
	wait := float64(duration) * math.Pow(factor, float64(exponent))
	if !(wait > 0) { // also true for NaN, which 0 × infinity gives
		return 0, nil
	}
	return time.Duration(min(wait, float64(limit))), nil
}

func parseDuration(text string, fallback time.Duration) (time.Duration, error) {
	if text == "" {
		return fallback, nil
	}
	if seconds, err := strconv.Atoi(text); err == nil {
		return time.Duration(seconds) * time.Second, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("unable to parse %s as a duration", text)
	}
	return duration, nil
}

// awaitsRetry reports whether an operation is between two attempts.
func awaitsRetry(state *api.OperationState) bool {
	return state.Phase == api.OperationRunning && state.FinishedAt != nil
}

// retryAt returns the time of an operation's next attempt.
//
// Argo CD increments the retry count before it computes the wait. So with duration 10s and factor 2, it
// announces waits of 10, 20 and 40 s, but waits 20, 40 and 80 s.
func retryAt(state *api.OperationState, strict settings.StrictOptions) (time.Time, error) {
	exponent := state.RetryCount
	if strict.RetryFromDuration {
		exponent--
	}
	wait, err := backoffWait(state.Operation.Retry.Backoff, exponent)
	return state.FinishedAt.Add(wait), err
}

// afterFailure returns the state that follows a failed attempt: waiting for a retry if the retry strategy
// allows one, and otherwise failed.
func afterFailure(state api.OperationState, terminated bool, now metav1.Time) api.OperationState {
	retry := state.Operation.Retry
	if terminated || retry.Limit >= 0 && state.RetryCount >= retry.Limit {
		if state.RetryCount > 0 {
			state.Message += fmt.Sprintf(" (retried %d times).", state.RetryCount)
		}
		return state
	}
	announced, err := backoffWait(retry.Backoff, state.RetryCount)
	if err != nil {
		state.Phase = api.OperationError
		state.Message += fmt.Sprintf(" (failed to retry: %v)", err)
		return state
	}
	state.Phase, state.FinishedAt = api.OperationRunning, &now
	state.RetryCount++
	state.Message += fmt.Sprintf(". Retrying attempt #%d at %s.", state.RetryCount, now.UTC().Add(announced).Format(time.Kitchen))
	return state
}
