// Package flux adapts the simulated Flux, in package reconciler/flux, to the engine interface. Its apps are the
// Kustomizations and the HelmReleases.
package flux

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

const (
	// Name is the controller name of Flux's timers.
	Name = "flux"
	// Version is the release of Flux that is modelled.
	Version = flux.Version
)

// Options holds what only Flux needs.
type Options struct {
	// HomeServer is the address of the cluster that Flux runs in.
	HomeServer string
	// HoldSync, SkipWait and UnlimitedWorkers are described in [flux.Config].
	HoldSync         func(app apiserver.Ref) bool
	SkipWait         func(waiter, awaited apiserver.Ref) bool
	UnlimitedWorkers bool
}

// Engine is Flux as an [engine.Engine]. It is idle in a cluster that has none of Flux's objects.
type Engine struct {
	// Reconciler answers the questions that only Flux has. The caller must hold the world lock, and must not
	// keep the value: Reload replaces it.
	Reconciler *flux.Flux

	config     flux.Config
	homeServer string
}

var _ engine.Engine = (*Engine)(nil)

// New returns a Flux that continues from whatever the store holds. It writes nothing.
func New(config engine.Config, options Options) *Engine {
	sources := config.Sources
	cache, _ := sources.Cache.(flux.SourceCache)
	e := &Engine{homeServer: options.HomeServer, config: flux.Config{
		Store: config.Store, Home: config.Home, Host: config.Host, Shuffle: config.Shuffle, Outage: config.GitOutage,
		Repositories: sources.Repositories, CacheDir: sources.CacheDir, Offline: sources.Offline,
		Mirrors: sources.Mirrors, AllowHost: sources.AllowHost, Cache: cache,
		HoldSync: options.HoldSync, SkipWait: options.SkipWait, UnlimitedWorkers: options.UnlimitedWorkers,
	}}
	e.Reconciler = flux.New(e.config)
	return e
}

func (*Engine) Name() string { return Name }

func (*Engine) Namespace() string { return flux.Namespace }

func (*Engine) FieldManagers() []string { return []string{kustomizeController, helmController} }

const (
	kustomizeController = "kustomize-controller"
	helmController      = "helm-controller"
)

func (e *Engine) Observe(server string, change apiserver.Change) {
	if server == e.homeServer {
		e.Reconciler.Observe(change)
	}
}

func (e *Engine) Run(task string) { e.Reconciler.Run(task) }

func (*Engine) DescribeTask(task string) string { return flux.DescribeTask(task) }

// NotifyPush acts as a Receiver for every GitRepository. A Receiver does not look at the branch.
func (e *Engine) NotifyPush(push engine.Push) error { return e.Reconciler.NotifyPush(push.MatchesURL) }

func (e *Engine) Restart() { e.Reconciler.Restart() }

func (e *Engine) Reload() error {
	e.Reconciler = flux.New(e.config)
	return nil
}

func (e *Engine) PodLog(pod *corev1.Pod) ([]apiserver.LogLine, bool) {
	controller, ok := addon.Flux.WorkloadOf(pod)
	if !ok || !addon.Flux.IsOn(e.config.Home.Reader) {
		return nil, false
	}
	return e.Reconciler.Log(controller), true
}

// published reads the home cluster without the world lock.
func (e *Engine) published() apiserver.Reader { return e.config.Home.At(e.config.Store.Published()) }
