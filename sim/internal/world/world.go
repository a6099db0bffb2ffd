// Package world wires one store and one loop to the clusters, the reconciler,
// the repositories and the journal. It is the only place that knows them all.
package world

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/store"
)

// Origin is what a world was made from. It is stored, and never changes.
type Origin struct {
	Seed    uint64             `json:"seed"`
	Start   time.Time          `json:"start"`
	Profile reconciler.Profile `json:"profile"`
}

// Config is how a process runs a world. It is not stored.
type Config struct {
	// Sources says where the reconciler may fetch from; the world fills in the rest of it,
	// and gives it its own repositories unless it has others.
	Sources reconciler.Config
	// Folders maps a repository's URL to a folder that stands for it.
	Folders      map[string]string
	NoReconciler bool
	CallWebhooks bool
	MaxObjects   int
	// NoPushWebhook leaves a push to be found by polling.
	NoPushWebhook bool
	// OnNotice hears of each notice the first time that it is given.
	OnNotice func(Notice)
}

// World is one simulation. Methods need the turn unless they say otherwise.
type World struct {
	Origin     Origin
	Store      *store.Store
	Loop       *loop.Loop
	Journal    journal.Journal
	Repos      *repos.Set
	Reconciler *reconciler.Reconciler
	Home       *Cluster

	config   Config
	handlers map[string]loop.Handler
	watchers []*watcher

	listing   sync.Mutex
	clusters  []*Cluster
	onCluster func()
}

// attach wires a world over a store. Where the store is empty, genesis must follow.
func attach(s *store.Store, origin Origin, config Config) (*World, error) {
	w := &World{Origin: origin, Store: s, Journal: journal.In(s), config: config, handlers: map[string]loop.Handler{}}
	w.Loop = loop.New(s, origin.Seed, origin.Start.Add(-warmUp), w.handle)
	w.Loop.BeforeRequest = w.catchUp
	var err error
	if w.Repos, err = repos.New(s, config.Folders); err != nil {
		return nil, err
	}
	w.Home = w.attachCluster(address{Name: HomeName, Server: api.InClusterServer})
	w.handlers[argoController], w.handlers[faultController] = w.runReconciler, w.runFault
	return w, w.attachRest()
}

// attachRest wires the spokes that the store lists, and a reconciler that knows of no others.
func (w *World) attachRest() (err error) {
	w.listing.Lock()
	w.clusters = []*Cluster{w.Home}
	w.listing.Unlock()
	for _, spoke := range w.spokes().All("") {
		w.attachCluster(spoke)
	}
	sources := w.config.Sources
	sources.Store, sources.Host, sources.Home = w.Store, argoHost{w}, w.Home.API
	if sources.Profile = w.Origin.Profile; sources.Repositories == nil {
		sources.Repositories = w.Repos
	}
	sources.Outage, sources.Shuffle = w.outage, w.Origin.Seed != loop.NoJitterSeed
	w.Reconciler, err = reconciler.New(sources)
	return err
}

func (w *World) handle(task loop.Task) {
	if task.Controller != argoController {
		w.catchUp()
	}
	if handler, ok := w.handlers[task.Controller]; ok {
		handler(task)
	}
}

func (w *World) catchUp() { w.Reconciler.CatchUp() }

// Do takes the turn, runs work, and returns once its effects are durable.
func (w *World) Do(work func() error) error {
	var failure error
	if err := w.Loop.Do(func() { failure = work() }); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// Now is the virtual time as last published. It needs no turn.
func (w *World) Now() time.Time { return loop.TimeAt(w.Store.Published()) }

// Advance lets time pass. It takes the turn itself.
func (w *World) Advance(ctx context.Context, d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot advance by %s: the duration is negative", d)
	}
	return w.Loop.Advance(ctx, d)
}

// Fork returns an independent copy that lives in memory. It takes the turn itself.
func (w *World) Fork() (*World, error) {
	snapshot, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	return attach(store.From(snapshot), w.Origin, w.config)
}

func (w *World) record(entry journal.Entry) uint64 {
	entry.Time, entry.Cause = w.Loop.Now(), w.Loop.Cause()
	return w.Journal.Append(entry)
}
