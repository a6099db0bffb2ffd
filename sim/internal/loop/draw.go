package loop

import (
	"crypto/sha256"
	"encoding/binary"
)

// Draw returns a number that looks random but is a hash of the seed, the
// purpose, the subject, the time, and how often the same was asked at this
// instant. Draws for one object therefore never shift those for another.
func (l *Loop) Draw(purpose, subject string) uint64 {
	count, _ := l.draws.Get(purpose, subject)
	l.draws.Put(purpose, subject, count+1)

	input := make([]byte, 0, 128)
	for _, n := range []uint64{l.clock.Seed, uint64(l.clock.Now.UnixNano()), count} {
		input = binary.BigEndian.AppendUint64(input, n)
	}
	input = append(append(append(input, purpose...), 0), subject...)
	sum := sha256.Sum256(input)
	return binary.BigEndian.Uint64(sum[:])
}
