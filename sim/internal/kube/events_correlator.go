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
type remark struct {
	Reason    string `json:"reason"`
	FieldPath string `json:"fieldPath,omitempty"`
	Message   string `json:"message,omitempty"`
}

// eventSeries counts the repeats of one eventKey, which share a single Event object.
type series struct {
	remark
	Event string    `json:"event,omitempty"`
	Count int32     `json:"count"`
	First time.Time `json:"first"`
}

// similarEvents holds the distinct messages that were recently recorded with one reason.
type streak struct {
	Reason   string    `json:"reason"`
	Messages []string  `json:"messages"`
	Last     time.Time `json:"last"`
}

// eventCorrelator aggregates and rate-limits the Events of one type that one component records about one
// object.
type ledger struct {
	Series  []series `json:"series"` // the most recent is last
	Streaks []streak `json:"streaks"`
	// BurstRefilledAt is when the spam filter will allow a whole burst again.
	Refilled time.Time `json:"refilled"`
	// LatestEvent is the name of the Event that was written last.
	Latest string `json:"latest"`
}

// correlationResult says which message an Event gets, and whether the spam filter drops the Event.
type verdict struct {
	message string
	dropped bool
}

// record returns the correlator's state after one more Event. A dropped Event is still counted, so the count
// is right when the next repeat gets through.
func (l ledger) record(said remark, now time.Time) (ledger, verdict) {
	result := verdict{message: said.Message}
	var combined bool
	if l.Streaks, combined = extendStreak(l.Streaks, said, now); combined {
		result.message = "(combined from similar events): " + said.Message
		said = remark{Reason: said.Reason}
	}

	current := series{remark: said, First: now}
	others := make([]series, 0, len(l.Series)+1)
	for _, s := range l.Series {
		if s.remark == said {
			current = s
		} else {
			others = append(others, s)
		}
	}
	current.Count++
	l.Series = append(others[max(0, len(others)+1-seriesLimit):], current)

	debt := spamInterval
	if l.Refilled.After(now) {
		debt += l.Refilled.Sub(now)
	}
	if result.dropped = debt > spamBurst*spamInterval; !result.dropped {
		l.Refilled = now.Add(debt)
	}
	return l, result
}

// addSimilar remembers a message, and reports whether its reason now has enough distinct messages for the
// Events to be combined.
func extendStreak(streaks []streak, said remark, now time.Time) ([]streak, bool) {
	next := make([]streak, 0, len(streaks)+1)
	var messages []string
	for _, s := range streaks {
		switch {
		case now.Sub(s.Last) > similarWindow:
		case s.Reason == said.Reason:
			messages = s.Messages
		default:
			next = append(next, s)
		}
	}
	if !slices.Contains(messages, said.Message) {
		messages = append(slices.Clip(messages), said.Message)
	}
	combined := len(messages) >= similarLimit
	if combined {
		messages = messages[1:]
	}
	return append(next, streak{Reason: said.Reason, Messages: messages, Last: now}), combined
}
