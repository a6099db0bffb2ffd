package loop

import "time"

// Task names a piece of work: the controller to run, and the key that it should process.
type Task struct {
	Controller string `json:"controller"`
	Key        string `json:"key"`
}

// Timer is a task and the time at which it will run.
type Timer struct {
	Task
	Due      time.Time `json:"due"`
	Sequence uint64    `json:"sequence"`
	Cause    uint64    `json:"cause,omitempty"`
	// Periodic marks a timer that settling does not wait for, such as a poll.
	Periodic bool `json:"routine,omitempty"`
}

// Schedule runs a task after a delay. A task has only one timer, which is the earliest that was requested. So
// each run of the task must schedule any later run that it still needs.
func (l *Loop) Schedule(task Task, after time.Duration) {
	l.set(Timer{Task: task, Cause: l.cause}, after+l.jitter(task, after))
}

// SchedulePeriodic is like Schedule, for work that continues in a settled world, such as polling. The timer
// has no cause and no jitter.
func (l *Loop) SchedulePeriodic(task Task, after time.Duration) {
	l.set(Timer{Task: task, Periodic: true}, after)
}

func (l *Loop) set(timer Timer, after time.Duration) {
	timer.Due = l.clock.Now.Add(max(after, 0))
	old, exists := l.queue.waiting[timer.Task]
	if exists && !old.Due.After(timer.Due) {
		if old.Periodic && !timer.Periodic {
			timer.Due, timer.Sequence = old.Due, old.Sequence
			l.queue.put(timer)
		}
		return
	}
	l.clock.Sequence++
	timer.Sequence = l.clock.Sequence
	timer.Periodic = timer.Periodic && (!exists || old.Periodic)
	l.queue.put(timer)
}

// Cancel removes a task's timer, if it has one.
func (l *Loop) Cancel(task Task) { l.queue.remove(task) }

// Next returns the timer that will run first.
func (l *Loop) Next() (Timer, bool) { return l.queue.first() }

// Pending returns the first timers that are not routine, in order. It returns at most limit of them.
func (l *Loop) Pending(limit int) []Timer {
	var timers []Timer
	want := min(limit, l.queue.pending)
	l.queue.order.Scan(func(timer *Timer) bool {
		if !timer.Periodic && len(timers) < want {
			timers = append(timers, *timer)
		}
		return len(timers) < want
	})
	return timers
}
