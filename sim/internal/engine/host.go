package engine

import (
	"time"

	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

// Config is what the world gives to every engine.
type Config struct {
	Host Host
	// Store holds all of the engine's state, so that a fork or a restart loses nothing.
	Store *store.Store
	// Home is the cluster that the engine runs in.
	Home    *apiserver.Server
	Sources Sources
	// GitOutage returns the error that listing a repository's refs must fail with, or nil if there is no
	// outage. Any goroutine may call it.
	GitOutage func() error
	// Shuffle is true if work that the real engine does concurrently should run in a random order.
	Shuffle bool
}

// Host is the world as an engine sees it. The caller must hold the world lock.
type Host interface {
	// Now returns the virtual time.
	Now() time.Time
	// Rand is the engine's only source of randomness.
	Rand(purpose, subject string) uint64
	// Schedule runs the task after a delay. If the task is already scheduled, the earlier time wins.
	Schedule(task string, after time.Duration)
	// SchedulePoll is Schedule for periodic work, which does not keep the world from settling.
	SchedulePoll(task string, after time.Duration)
	// Unlocked releases the world lock while slow work runs. The clock stands still, but objects may change.
	Unlocked(work func())
	// Cluster returns the cluster whose address is server. If there is none, Cluster creates a spoke with
	// the given name. It must not be called from [Controller.Observe].
	Cluster(server, name string) (*apiserver.Server, error)
	// FindCluster returns the cluster whose address is server, or nil if there is none.
	FindCluster(server string) *apiserver.Server
	// Notice tells the user that an object relies on something that is not modelled.
	Notice(about apiserver.Ref, text string)
	// Event records an Event in the home cluster, and aggregates repeats as client-go's event recorder does.
	Event(component string, about apiserver.Object, eventType, reason, message string, annotations map[string]string)
}

// Sources says where engines may fetch git repositories and charts from.
type Sources struct {
	// Repositories serves the git repositories that need no network.
	Repositories Repositories
	// CacheDir keeps downloads between runs. Empty means the user's cache folder.
	CacheDir string
	// Offline forbids fetching, so that only what is in CacheDir is used.
	Offline bool
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// AllowHost, if set, reports whether a host may be contacted.
	AllowHost func(host string) bool
	// Cache, if set, holds downloads and renders that several worlds share.
	Cache SourceCache
}

// SourceCache is a cache that an engine's own package creates. An engine ignores a cache that is not of its type.
type SourceCache interface {
	// Wait returns when the cache has no work running in the background.
	Wait()
}

// Repositories opens local git repositories.
type Repositories interface {
	// Open returns the current state of the repository at a URL, or nil if the URL must be fetched over the
	// network. Any goroutine may call it and use the result.
	Open(url string) (storer.Storer, error)
}
