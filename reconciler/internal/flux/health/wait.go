package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// Wait is a wait for objects to become healthy. It is plain data, which the caller keeps between polls.
type Wait struct {
	Objects []apiserver.Ref `json:"objects"`
	// JobsWithTTL count as Current once they are gone.
	JobsWithTTL []apiserver.Ref `json:"jobsWithTTL,omitempty"`
	Deadline    time.Time       `json:"deadline"`
	// FailFast ends the wait at the first object that fails, without waiting for the others.
	FailFast bool `json:"failFast,omitempty"`
	// Pending has the objects that were not Current at the last poll.
	Pending []Result `json:"pending,omitempty"`
}

// Error is a wait that has ended with objects that are not Current.
type Error struct {
	TimedOut bool
	// Objects are those that have failed or, after a timeout, all that were not Current.
	Objects []Result
}

func (e *Error) Error() string {
	described := make([]string, len(e.Objects))
	for i, object := range e.Objects {
		if described[i] = fmt.Sprintf("%s status: '%s'", Name(object.Ref), object.Status); object.Error != "" {
			described[i] += ": " + object.Error
		}
	}
	if e.TimedOut {
		return "timeout waiting for: [" + strings.Join(described, ", ") + "]"
	}
	return "failed early due to stalled resources: [" + strings.Join(described, ", ") + "]"
}

// Poll looks at the objects, and returns those that are not Current yet. The wait is over if there are none, or if
// there is an error. At the deadline Flux does not look again, and reports what it saw last.
func (w *Wait) Poll(checker Checker, client target.Client, now time.Time) (pending []Result, err error) {
	expired := !now.Before(w.Deadline)
	if expired && len(w.Pending) > 0 {
		return w.Pending, &Error{TimedOut: true, Objects: w.Pending}
	}
	if err := requireNamespaces(client, w.Objects); err != nil {
		return nil, err
	}
	for _, ref := range w.Objects {
		result := checker.Check(client, ref, now)
		if result.Status == Current || result.Status == NotFound && slices.Contains(w.JobsWithTTL, ref) || checker.Skip != nil && checker.Skip(ref) {
			continue
		}
		if pending = append(pending, result); result.Status == Failed && w.FailFast {
			return pending, &Error{Objects: []Result{result}}
		}
	}
	w.Pending = pending
	switch undecided := slices.ContainsFunc(pending, func(r Result) bool { return r.Status != Failed }); {
	case len(pending) > 0 && !undecided:
		return pending, &Error{Objects: pending}
	case undecided && expired:
		return pending, &Error{TimedOut: true, Objects: pending}
	}
	return pending, nil
}

// Next returns the time until the next poll: the interval, unless the deadline comes first.
func (w *Wait) Next(interval time.Duration, now time.Time) time.Duration {
	return min(interval, w.Deadline.Sub(now))
}

func requireNamespaces(client target.Client, refs []apiserver.Ref) error {
	for _, ref := range refs {
		if ref.Namespace != "" {
			continue
		}
		if resource, err := client.Find(ref, ""); err == nil && resource.Namespaced {
			return fmt.Errorf("resource %s %s is namespace scoped, but namespace is not set", ref.GroupKind(), ref.Name)
		}
	}
	return nil
}
