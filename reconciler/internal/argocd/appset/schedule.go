package appset

import (
	"time"
)

const (
	// invalidRetry is how soon a set that generates nothing valid is tried again.
	invalidRetry = 3 * time.Minute
	// A refused write is tried again after twice as long each time.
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

// retryIf backs off after a refused write. That is routine work, or a refusal
// that lasts would keep the world from ever settling.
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
