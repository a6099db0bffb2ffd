package kube

import (
	"slices"
	"time"
)

// These are the limits of client-go's event correlator.
const (
	similarLimit  = 10 // Events are combined once a reason has this many different messages
	similarWindow = 10 * time.Minute
	spamBurst     = 25
	spamInterval  = 5 * time.Minute // after the burst, one Event is allowed per interval
	seriesLimit   = 64              // per correlator; client-go's limit is per process
)

// eventKey identifies Events that repeat one another. Message is empty for a reason's combined Event.
type eventKey struct {
	Reason    string `json:"reason"`
	FieldPath string `json:"fieldPath,omitempty"`
	Message   string `json:"message,omitempty"`
}

// eventSeries counts the repeats of one eventKey, which share a single Event object.
type eventSeries struct {
	eventKey
	Event string    `json:"event,omitempty"`
	Count int32     `json:"count"`
	First time.Time `json:"first"`
}

// similarEvents holds the distinct messages that were recently recorded with one reason.
type similarEvents struct {
	Reason   string    `json:"reason"`
	Messages []string  `json:"messages"`
	Last     time.Time `json:"last"`
}

// eventCorrelator aggregates and rate-limits the Events of one type that one component records about one
// object.
type eventCorrelator struct {
	Series  []eventSeries   `json:"series"` // the most recent is last
	Similar []similarEvents `json:"streaks"`
	// BurstRefilledAt is when the spam filter will allow a whole burst again.
	BurstRefilledAt time.Time `json:"refilled"`
	// LatestEvent is the name of the Event that was written last.
	LatestEvent string `json:"latest"`
}

// correlationResult says which message an Event gets, and whether the spam filter drops the Event.
type correlationResult struct {
	message string
	dropped bool
}

// record returns the correlator's state after one more Event. A dropped Event is still counted, so the count
// is right when the next repeat gets through.
func (c eventCorrelator) record(key eventKey, now time.Time) (eventCorrelator, correlationResult) {
	result := correlationResult{message: key.Message}
	var combined bool
	if c.Similar, combined = addSimilar(c.Similar, key, now); combined {
		result.message = "(combined from similar events): " + key.Message
		key = eventKey{Reason: key.Reason}
	}

	current := eventSeries{eventKey: key, First: now}
	others := make([]eventSeries, 0, len(c.Series)+1)
	for _, s := range c.Series {
		if s.eventKey == key {
			current = s
		} else {
			others = append(others, s)
		}
	}
	current.Count++
	c.Series = append(others[max(0, len(others)+1-seriesLimit):], current)

	debt := spamInterval
	if c.BurstRefilledAt.After(now) {
		debt += c.BurstRefilledAt.Sub(now)
	}
	if result.dropped = debt > spamBurst*spamInterval; !result.dropped {
		c.BurstRefilledAt = now.Add(debt)
	}
	return c, result
}

// addSimilar remembers a message, and reports whether its reason now has enough distinct messages for the
// Events to be combined.
func addSimilar(groups []similarEvents, key eventKey, now time.Time) ([]similarEvents, bool) {
	next := make([]similarEvents, 0, len(groups)+1)
	var messages []string
	for _, s := range groups {
		switch {
		case now.Sub(s.Last) > similarWindow:
		case s.Reason == key.Reason:
			messages = s.Messages
		default:
			next = append(next, s)
		}
	}
	if !slices.Contains(messages, key.Message) {
		messages = append(slices.Clip(messages), key.Message)
	}
	combined := len(messages) >= similarLimit
	if combined {
		messages = messages[1:]
	}
	return append(next, similarEvents{Reason: key.Reason, Messages: messages, Last: now}), combined
}
