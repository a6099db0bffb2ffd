package remote

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// Memory remembers the outcome of downloads, so that a hundred apps with one chart ask its server once. The zero value
// is empty, and a nil Memory remembers nothing. It is safe for concurrent use.
type Memory struct{ outcomes sync.Map }

// MemoryKey identifies an item, and everything that decides whether its server can be reached.
type MemoryKey [sha256.Size]byte

// MemoryKey returns the key for one of the endpoint's items.
func (e Endpoint) MemoryKey(item string) MemoryKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %#v %q %q", e.URL, item, e.Login, e.Credentials.KnownHosts, e.Credentials.CACertificates))
}

// Put records the outcome of a download, which is nil for a success.
func (m *Memory) Put(key MemoryKey, outcome error) {
	if m != nil {
		m.outcomes.Store(key, outcome)
	}
}

// Failure returns the error that is recorded for a download, or nil.
func (m *Memory) Failure(key MemoryKey) error {
	if m == nil {
		return nil
	}
	outcome, _ := m.outcomes.Load(key)
	err, _ := outcome.(error)
	return err
}

// has reports whether a download has succeeded.
func (m *Memory) has(key MemoryKey) bool {
	if m == nil {
		return false
	}
	outcome, ok := m.outcomes.Load(key)
	return ok && outcome == nil
}

// Clear forgets every download, so that each is checked with its server again.
func (m *Memory) Clear() { m.outcomes.Clear() }
