package loop

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/gitopsim/gitopsim/store"
)

// Rand returns a deterministic pseudo-random number. It is a hash of the seed, the purpose, the subject, the
// virtual time, and the number of earlier calls with the same arguments at this instant. So calls for one
// object never change the numbers that another object gets.
func (l *Loop) Rand(purpose, subject string) uint64 {
	return l.hash(purpose, subject, l.randCounters.next(randKey{purpose, subject}))
}

type randKey struct{ purpose, subject string }

// randCounters counts the calls of Rand at the current instant. Like timers, the counts are written to the
// store only if they are still needed when the store is sealed.
type randCounters struct {
	records store.Records[uint64]
	unsaved map[randKey]uint64
}

func loadRandCounters(s *store.Store) *randCounters {
	return &randCounters{records: store.RecordsIn[uint64](s, "draws"), unsaved: map[randKey]uint64{}}
}

func (d *randCounters) next(t randKey) uint64 {
	count, ok := d.unsaved[t]
	if !ok {
		count, _ = d.records.Get(t.purpose, t.subject)
	}
	d.unsaved[t] = count + 1
	return count
}

func (d *randCounters) save() {
	for t, count := range d.unsaved {
		d.records.Put(t.purpose, t.subject, count)
	}
	clear(d.unsaved)
}

func (d *randCounters) reset() {
	clear(d.unsaved)
	if d.records.Len() > 0 {
		d.records.Clear("")
	}
}

// NoJitterSeed is the seed with which every timer runs exactly at the time that was requested.
const NoJitterSeed = 1

// jitter returns the extra delay of a timer, which makes different seeds try different orderings. It is up to
// 50 ms for a controller's reaction, and up to 300 ms for a longer wait such as a pod's startup.
func (l *Loop) jitter(task Task, after time.Duration) time.Duration {
	if l.seed == NoJitterSeed {
		return 0
	}
	maxMillis := 50 + uint64(min(max(after, 0)/8, 250*time.Millisecond).Milliseconds())
	return time.Duration(l.hash(task.Controller, task.Key, 0)%(maxMillis+1)) * time.Millisecond
}

func (l *Loop) hash(purpose, subject string, count uint64) uint64 {
	input := make([]byte, 0, 128)
	for _, n := range []uint64{l.seed, uint64(l.clock.Now.UnixNano()), count} {
		input = binary.BigEndian.AppendUint64(input, n)
	}
	input = append(append(append(input, purpose...), 0), subject...)
	sum := sha256.Sum256(input)
	return binary.BigEndian.Uint64(sum[:])
}
