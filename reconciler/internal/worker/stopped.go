package worker

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
)

// StoppedJobs remembers the inputs with which jobs have exceeded a limit, so that each costs its time only once. The
// zero value is ready for use.
type StoppedJobs struct {
	// failures has a *LimitError for the hash of each input.
	failures sync.Map
	hasAny   atomic.Bool
}

// Run calls run, unless that has returned a [*LimitError] for an input with the same JSON. It then returns that error.
func (s *StoppedJobs) Run(input any, run func() error) error {
	key := sync.OnceValues(func() ([sha256.Size]byte, error) {
		text, err := json.Marshal(input)
		return sha256.Sum256(text), err
	})
	if s.hasAny.Load() {
		hash, _ := key() // nothing is stored for an input without JSON
		if known, ok := s.failures.Load(hash); ok {
			return known.(*LimitError)
		}
	}
	err := run()
	if exceeded, ok := errors.AsType[*LimitError](err); ok {
		if hash, err := key(); err == nil {
			s.failures.Store(hash, exceeded)
			s.hasAny.Store(true)
		}
	}
	return err
}
