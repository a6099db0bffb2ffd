package appset

import (
	"time"
)

const (
	// errorRequeueDelay is the delay before a set is reconciled again after a generator, validation or status
	// error.
	invalidRetry = 3 * time.Minute
	// The delay after a failed write doubles from firstRetry up to longestRetry.
	firstRetry, longestRetry = 100 * time.Millisecond, 1000 * time.Second
)

func (p *pass) recall() memo {
	m, _ := p.memos.Get(p.ref.Namespace, p.ref.Name)
	return m
}

func (p *pass) remember(m memo) {
	if m != p.recall() {
		p.memos.Put(p.ref.Namespace, p.ref.Name, m)
	}
}

// retryOnError schedules a retry with exponential backoff if err is not nil. The retry is scheduled as a
// poll, because otherwise a permanent error would keep the world from settling.
func (p *pass) retryIf(err error) {
	if err == nil {
		return
	}
	const enoughDoublings = 14
	failures := p.recall().Failures
	p.remember(memo{Failures: min(failures+1, enoughDoublings)})
	p.poll(min(firstRetry<<failures, longestRetry))
}

func (p *pass) wake(verb string, after time.Duration) {
	p.host.Wake(task(verb, p.ref.Namespace, p.ref.Name), after)
}

func (p *pass) poll(after time.Duration) {
	p.host.Poll(task(verbPoll, p.ref.Namespace, p.ref.Name), after)
}
