package remote

import (
	"sync"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// Shared remembers downloads for the worlds of one short run, during which no server is expected to change. The zero
// value is empty. It is safe for concurrent use.
type Shared struct {
	// Memory is what the fetch packages remember, such as the indexes that they have checked.
	Memory Memory
	// locks has a *sync.Mutex for each key, and outcomes has an outcome for each outcomeKey.
	locks, outcomes sync.Map
}

type outcomeKey struct {
	download any
	// offline is set for what was read from the disk while offline, which may be out of date.
	offline bool
}

type outcome struct {
	value any
	err   error
}

// Lock waits until no other goroutine works on a key.
func (s *Shared) Lock(key any) (unlock func()) {
	stored, _ := s.locks.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// Remember calls download, unless the network's [Shared] has the outcome of an earlier call with the same key. It keeps
// only the outcomes whose value satisfies keep. The value is shared and must not be modified.
func Remember[T any](network Network, key any, keep func(T) bool, download func() (T, error)) (T, error) {
	shared := network.Shared
	if shared == nil {
		return download()
	}
	defer shared.Lock(key)()
	own := outcomeKey{key, network.Offline}
	for _, candidate := range []outcomeKey{{download: key}, own} {
		if stored, ok := shared.outcomes.Load(candidate); ok {
			return stored.(outcome).value.(T), stored.(outcome).err
		}
	}
	value, err := download()
	if keep(value) && !ForbiddenByPolicy(err) {
		shared.outcomes.Store(own, outcome{value, err})
	}
	return value, err
}

// ForbiddenByPolicy reports whether a download failed without being tried. Another world, or the same one later, may be
// allowed to try it.
func ForbiddenByPolicy(err error) bool {
	missing := fetch.AsMissing(err)
	return missing != nil && (missing.Reason == fetch.Offline || missing.Reason == fetch.HostNotAllowed)
}
