// Package world wires one store and one event loop to the clusters, the GitOps engines, the hosted repositories
// and the journal. The result is a world: one whole simulation.
package world

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/store"
)

// ErrNotFound is wrapped by errors about an object, repository or snapshot that does not exist.
var ErrNotFound = errors.New("not found")

// Origin holds the inputs that a world was created from. It is stored, and never changes.
type Origin struct {
	Seed    uint64    `json:"seed"`
	Start   time.Time `json:"start"`
	Profile Profile   `json:"profile"`
	// APIs says which API versions the clusters serve, by a cluster's name or address. The entry for "" is for
	// all other clusters.
	APIs map[string]apiserver.APIs `json:"apis,omitempty"`
	// FactsFile is the facts file that the home cluster was made from, and FactsDigest a hash of its content.
	FactsFile   string `json:"factsFile,omitempty"`
	FactsDigest string `json:"factsDigest,omitempty"`
}

// Config holds the settings of the process that runs a world. It is not stored.
type Config struct {
	// Sources says where the engines may fetch from. If Sources.Repositories is nil, the world's hosted
	// repositories are used.
	Sources engine.Sources
	// HealthChecks is a folder of Lua health checks for Argo CD, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// Folders maps a repository's URL to a local folder that is read in its place.
	Folders map[string]string
	// NoReconciler turns the GitOps engines off, and leaves their apps to an external controller.
	NoReconciler bool
	CallWebhooks bool
	MaxObjects   int
	// NoPushWebhook turns off the webhook after a push, so that the engines find the commit by polling.
	NoPushWebhook bool
	// HoldSync, if set, is called with the world lock held before an app's sync starts. While it returns true, the
	// sync waits and HoldSync is called again every virtual second. A fork of the world calls it too.
	HoldSync func(app apiserver.Ref) bool
	// SkipWait, if set, reports whether an app may go on although a dependency or an object that it waits for is not ready.
	SkipWait func(waiter, awaited apiserver.Ref) bool
	// UnlimitedWorkers lets an engine work on any number of apps at once.
	UnlimitedWorkers bool
	// OpenSyncWindows syncs every app as it will be synced when its sync windows next allow that.
	OpenSyncWindows bool
	// AssumeHealthy counts a custom resource as healthy if its health check asks for a status that nothing gives it.
	AssumeHealthy bool
	// OptInProgressiveSyncs leaves RollingSync off unless argocd-cmd-params-cm turns it on.
	OptInProgressiveSyncs bool
	// OnNotice is called once for each distinct notice.
	OnNotice func(Notice)
}

// World is one simulation. The caller of a method must hold the world lock, unless the method says otherwise.
type World struct {
	Origin  Origin
	Store   *store.Store
	Loop    *loop.Loop
	Journal journal.Journal
	Repos   *repos.Set
	Home    *Cluster
	adapters

	config         Config
	handlers       map[string]loop.Handler
	watchers       []*watcher
	engines        []engine.Engine // fixed once the world is attached
	deferredWrites deferredWrites

	clustersMu        sync.Mutex // guards clusters, which is read without the world lock
	clusters          []*Cluster
	onClustersChanged func()
}

// openOnStore creates a world over a store. If the store is empty, the world must then be bootstrapped.
func openOnStore(s *store.Store, origin Origin, config Config) (*World, error) {
	w := &World{Origin: origin, Store: s, Journal: journal.In(s), config: config, handlers: map[string]loop.Handler{}}
	w.Loop = loop.New(s, origin.Seed, origin.Start.Add(-warmUp), w.runTask)
	w.deferredWrites.world = w
	w.Loop.BeforeRequest = w.deferredWrites.flushAll
	var err error
	if w.Repos, err = repos.New(s, config.Folders); err != nil {
		return nil, err
	}
	w.Home = w.attachCluster(clusterID{Name: HomeName, Server: homeServer})
	w.attachSpokes()
	w.handlers[faultController] = w.runFaultTask
	if err := w.attachEngines(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *World) runTask(task loop.Task) {
	w.deferredWrites.flushExcept(task.Controller)
	if handler, ok := w.handlers[task.Controller]; ok {
		handler(task)
	}
}

// Do takes the world lock, runs work, and returns once the effects are durable.
func (w *World) Do(work func() error) error {
	var failure error
	if err := w.Loop.Do(func() { failure = work() }); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// Now returns the virtual time as last published. It does not need the world lock.
func (w *World) Now() time.Time { return loop.TimeAt(w.Store.Published()) }

// Advance lets virtual time pass. It takes the world lock itself.
func (w *World) Advance(ctx context.Context, d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot advance by %s: the duration is negative", d)
	}
	return w.Loop.Advance(ctx, d)
}

// Fork returns an independent in-memory copy of the world. It takes the world lock itself.
func (w *World) Fork() (*World, error) {
	snapshot, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	return openOnStore(store.From(snapshot), w.Origin, w.config)
}

// record appends an entry to the journal, and returns its sequence number.
func (w *World) record(entry journal.Entry) uint64 {
	entry.Time, entry.Cause = w.Loop.Now(), w.Loop.Cause()
	return w.Journal.Append(entry)
}
