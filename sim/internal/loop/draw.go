package loop

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/gitopsim/gitopsim/store"
)

// Rand returns a number that looks random but is a hash of the seed, the
// purpose, the subject, the time, and how often the same was asked at this
// instant. Draws for one object therefore never shift those for another.
func (l *Loop) Rand(purpose, subject string) uint64 {
	return l.hash(purpose, subject, l.draws.next(topic{purpose, subject}))
}

type topic struct{ purpose, subject string }

// draws counts what has been drawn at the present instant. Like the timers, the
// counts reach the store only if they still matter when it is sealed.
type draws struct {
	records store.Records[uint64]
	unsaved map[topic]uint64
}

func loadDraws(s *store.Store) *draws {
	return &draws{records: store.RecordsIn[uint64](s, "draws"), unsaved: map[topic]uint64{}}
}

func (d *draws) next(t topic) uint64 {
	count, ok := d.unsaved[t]
	if !ok {
		count, _ = d.records.Get(t.purpose, t.subject)
	}
	d.unsaved[t] = count + 1
	return count
}

func (d *draws) save() {
	for t, count := range d.unsaved {
		d.records.Put(t.purpose, t.subject, count)
	}
	clear(d.unsaved)
}

func (d *draws) reset() {
	clear(d.unsaved)
	if d.records.Len() > 0 {
		d.records.Clear("")
	}
}

// NoJitterSeed is the seed with which every timer runs exactly when it was asked to.
const NoJitterSeed = 1

// lateness is how seeds come to try other orderings: a reaction is up to 50 ms
// late, and a longer wait, such as a pod's start, up to 300 ms.
func (l *Loop) lateness(task Task, after time.Duration) time.Duration {
	if l.seed == NoJitterSeed {
		return 0
	}
	most := 50 + uint64(min(max(after, 0)/8, 250*time.Millisecond).Milliseconds())
	return time.Duration(l.hash(task.Controller, task.Key, 0)%(most+1)) * time.Millisecond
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
