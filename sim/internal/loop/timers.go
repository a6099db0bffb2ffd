package loop

import "time"

// Task is a piece of work as data: which controller, and what it should look at.
type Task struct {
	Controller string `json:"controller"`
	Key        string `json:"key"`
}

// Timer is a task and when it will run.
type Timer struct {
	Task
	Due      time.Time `json:"due"`
	Sequence uint64    `json:"sequence"`
	Cause    uint64    `json:"cause,omitempty"`
	// Routine marks a timer that does not keep the world from being settled, such as a poll.
	Routine bool `json:"routine,omitempty"`
}

// Wake asks for a task to run after a delay. A task has one timer, the earliest
// asked for, so each run must ask again for any later wake-up that it still needs.
func (l *Loop) Wake(task Task, after time.Duration) {
	l.set(Timer{Task: task, Cause: l.cause}, after+l.lateness(task, after))
}

// Poll is Wake for routine work, which goes on even when all is settled, and has no cause.
func (l *Loop) Poll(task Task, after time.Duration) { l.set(Timer{Task: task, Routine: true}, after) }

func (l *Loop) set(timer Timer, after time.Duration) {
	timer.Due = l.clock.Now.Add(max(after, 0))
	old, exists := l.queue.waiting[timer.Task]
	if exists && !old.Due.After(timer.Due) {
		if old.Routine && !timer.Routine {
			timer.Due, timer.Sequence = old.Due, old.Sequence
			l.queue.put(timer)
		}
		return
	}
	l.clock.Sequence++
	timer.Sequence = l.clock.Sequence
	timer.Routine = timer.Routine && (!exists || old.Routine)
	l.queue.put(timer)
}

// Cancel drops a task's timer, if it has one.
func (l *Loop) Cancel(task Task) { l.queue.remove(task) }

// Next returns the timer that will run first.
func (l *Loop) Next() (Timer, bool) { return l.queue.first() }

// Pending returns, in order, up to limit timers that are not routine.
func (l *Loop) Pending(limit int) []Timer {
	var timers []Timer
	want := min(limit, l.queue.pending)
	l.queue.order.Scan(func(timer *Timer) bool {
		if !timer.Routine && len(timers) < want {
			timers = append(timers, *timer)
		}
		return len(timers) < want
	})
	return timers
}
