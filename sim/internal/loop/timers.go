package loop

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/gitopsim/gitopsim/store"
)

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
			old.Routine, old.Cause = false, timer.Cause
			l.queue.put(old)
		}
		return
	}
	l.clock.Sequence++
	timer.Sequence = l.clock.Sequence
	timer.Routine = timer.Routine && (!exists || old.Routine)
	l.queue.put(timer)
}

// Cancel drops a task's timer, if it has one.
func (l *Loop) Cancel(task Task) {
	if timer, ok := l.queue.waiting[task]; ok {
		l.queue.start(timer)
		l.queue.finish(timer)
	}
}

// Next returns the timer that will run first.
func (l *Loop) Next() (Timer, bool) { return l.queue.first() }

// Pending returns, in order, up to limit timers that are not routine.
func (l *Loop) Pending(limit int) []Timer {
	var timers []Timer
	want := min(limit, l.queue.pending)
	l.queue.order.Scan(func(timer Timer) bool {
		if !timer.Routine && len(timers) < want {
			timers = append(timers, timer)
		}
		return len(timers) < want
	})
	return timers
}

// queue orders the timer records by time and then by sequence.
type queue struct {
	records store.Records[Timer]
	waiting map[Task]Timer
	order   *btree.BTreeG[Timer]
	pending int // how many are not routine
}

func loadQueue(s *store.Store) *queue {
	q := &queue{records: store.RecordsIn[Timer](s, "timers"), waiting: map[Task]Timer{}}
	q.order = btree.NewBTreeGOptions(func(a, b Timer) bool {
		if c := a.Due.Compare(b.Due); c != 0 {
			return c < 0
		}
		return a.Sequence < b.Sequence
	}, btree.Options{Degree: 8, NoLocks: true})
	for _, timer := range q.records.All("") {
		q.enqueue(timer)
	}
	return q
}

func (q *queue) first() (Timer, bool) { return q.order.Min() }

func (q *queue) put(timer Timer) {
	if old, ok := q.waiting[timer.Task]; ok {
		q.start(old)
	}
	q.enqueue(timer)
	q.records.Put(timer.Controller, timer.Key, timer)
}

func (q *queue) enqueue(timer Timer) {
	q.waiting[timer.Task] = timer
	q.order.Set(timer)
	if !timer.Routine {
		q.pending++
	}
}

// start takes a timer off the queue but leaves its record, so that a crash in
// the middle of the task runs it again.
func (q *queue) start(timer Timer) {
	delete(q.waiting, timer.Task)
	q.order.Delete(timer)
	if !timer.Routine {
		q.pending--
	}
}

// finish drops the record of a started timer, unless its task has set another.
func (q *queue) finish(timer Timer) {
	if _, again := q.waiting[timer.Task]; !again {
		q.records.Delete(timer.Controller, timer.Key)
	}
}
