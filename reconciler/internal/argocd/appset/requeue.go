package appset

import (
	"time"
)

const (
	// errorRequeueDelay is the delay before a set is reconciled again after a generator, validation or status
	// error.
	errorRequeueDelay = 3 * time.Minute
	// The delay after a failed write doubles from firstRetry up to longestRetry.
	firstRetry, longestRetry = 100 * time.Millisecond, 1000 * time.Second
)

func (p *reconcilePass) loadResult() lastResult {
	m, _ := p.lastResults.Get(p.ref.Namespace, p.ref.Name)
	return m
}

func (p *reconcilePass) saveResult(m lastResult) {
	if m != p.loadResult() {
		p.lastResults.Put(p.ref.Namespace, p.ref.Name, m)
	}
}

// retryOnError schedules a retry with exponential backoff if err is not nil. The retry is scheduled as a
// poll, because otherwise a permanent error would keep the world from settling.
func (p *reconcilePass) retryOnError(err error) {
	if err == nil {
		return
	}
	const maxDoublings = 14
	failures := p.loadResult().Failures
	p.saveResult(lastResult{Failures: min(failures+1, maxDoublings)})
	p.schedulePoll(min(firstRetry<<failures, longestRetry))
}

func (p *reconcilePass) schedule(verb string, after time.Duration) {
	p.host.Schedule(taskName(verb, p.ref.Namespace, p.ref.Name), after)
}

func (p *reconcilePass) schedulePoll(after time.Duration) {
	p.host.SchedulePoll(taskName(verbPoll, p.ref.Namespace, p.ref.Name), after)
}
