package loop

import (
	"github.com/tidwall/btree"

	"github.com/gitopsim/gitopsim/store"
)

// timerTree is the part of btree.BTreeG that the queue uses. With the concrete type in a Loop, every package that
// imports this one would compile all of BTreeG's methods again.
type timerTree interface {
	Min() (*Timer, bool)
	Set(*Timer) (*Timer, bool)
	Delete(*Timer) (*Timer, bool)
	Scan(visit func(*Timer) bool)
}

// queue orders the timers by due time and then by sequence number. Their records are written only when the
// store is sealed, because most timers have already run by then.
type queue struct {
	records store.Records[Timer]
	waiting map[Task]*Timer
	order   timerTree
	pending int // the number of timers that are not routine
	// running is the timer whose task is running. It keeps its record, so that the task runs again after a crash.
	running *Timer
	unsaved map[Task]struct{}
}

func loadQueue(s *store.Store) *queue {
	q := &queue{records: store.RecordsIn[Timer](s, "timers"), waiting: map[Task]*Timer{}, unsaved: map[Task]struct{}{}}
	q.order = btree.NewBTreeGOptions(func(a, b *Timer) bool {
		if c := a.Due.Compare(b.Due); c != 0 {
			return c < 0
		}
		return a.Sequence < b.Sequence
	}, btree.Options{Degree: 16, NoLocks: true})
	for _, timer := range q.records.All("") {
		q.put(timer)
	}
	clear(q.unsaved)
	return q
}

func (q *queue) first() (Timer, bool) {
	if timer, ok := q.order.Min(); ok {
		return *timer, true
	}
	return Timer{}, false
}

func (q *queue) put(timer Timer) {
	q.remove(timer.Task)
	q.waiting[timer.Task], q.unsaved[timer.Task] = &timer, struct{}{}
	q.order.Set(&timer)
	if !timer.Periodic {
		q.pending++
	}
}

// remove takes a task's timer off the queue and returns it. It returns nil if the task has no timer.
func (q *queue) remove(task Task) *Timer {
	timer := q.waiting[task]
	if timer == nil {
		return nil
	}
	delete(q.waiting, task)
	q.unsaved[task] = struct{}{}
	q.order.Delete(timer)
	if !timer.Periodic {
		q.pending--
	}
	return timer
}

func (q *queue) start(task Task) { q.running = q.remove(task) }

func (q *queue) finish() {
	q.unsaved[q.running.Task], q.running = struct{}{}, nil
}

// save writes the timers that have changed to the store.
func (q *queue) save() {
	if len(q.unsaved) == 0 {
		return
	}
	for task := range q.unsaved {
		timer := q.waiting[task]
		if timer == nil && q.running != nil && q.running.Task == task {
			timer = q.running
		}
		if timer == nil {
			q.records.Delete(task.Controller, task.Key)
		} else {
			q.records.Put(task.Controller, task.Key, *timer)
		}
	}
	q.unsaved = map[Task]struct{}{} // a new map, because clear would keep the capacity of the largest burst
}
