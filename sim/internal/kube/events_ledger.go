package kube

import (
	"slices"
	"time"
)

// The correlator's limits are client-go's.
const (
	similarLimit  = 10 // different messages with one reason, before they are combined
	similarWindow = 10 * time.Minute
	spamBurst     = 25
	spamInterval  = 5 * time.Minute // after the burst, one Event in this time
	seriesLimit   = 64              // per ledger; client-go bounds them per process
)

// remark is what an Event says. The combined series of a reason has no message.
type remark struct {
	Reason    string `json:"reason"`
	FieldPath string `json:"fieldPath,omitempty"`
	Message   string `json:"message,omitempty"`
}

// series counts the repeats of one remark, which share an Event.
type series struct {
	remark
	Event string    `json:"event,omitempty"`
	Count int32     `json:"count"`
	First time.Time `json:"first"`
}

// streak holds the recent different messages with one reason.
type streak struct {
	Reason   string    `json:"reason"`
	Messages []string  `json:"messages"`
	Last     time.Time `json:"last"`
}

// ledger is what one component has said about one object, in Events of one type.
type ledger struct {
	Series  []series `json:"series"` // the most recent last
	Streaks []streak `json:"streaks"`
	// Refilled is when the spam filter will have its whole burst again.
	Refilled time.Time `json:"refilled"`
	// Latest names the Event written last.
	Latest string `json:"latest"`
}

// verdict is what becomes of a remark.
type verdict struct {
	message string
	dropped bool
}

// record returns the ledger with one more remark in it. Even a dropped remark
// is counted, and shows in the count when the next one gets through.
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

// extendStreak notes a message, and reports whether it is one too many of its reason.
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
