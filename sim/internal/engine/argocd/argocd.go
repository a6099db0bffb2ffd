// Package argocd adapts the simulated Argo CD, in package reconciler, to the engine interface.
package argocd

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// Name is the controller name of Argo CD's timers.
const Name = "argocd"

// Profile is a set of defaults for Argo CD's settings.
type Profile = reconciler.Profile

// ResolveProfile returns the given profile, or the default profile if none is given.
func ResolveProfile(profile Profile) (Profile, error) {
	switch profile {
	case "":
		return reconciler.Strict, nil
	case reconciler.Strict, reconciler.Stock:
		return profile, nil
	}
	return "", fmt.Errorf("unknown profile %q: use strict or stock", profile)
}

// Install creates Argo CD's namespace, CRDs and default objects in a new home cluster.
func Install(home *apiserver.Server) error { return reconciler.Install(home) }

// Index returns the terms by which Argo CD looks an object up. Every cluster must index its objects with it.
func Index(object apiserver.Object) []string { return reconciler.Index(object) }

// Options holds what only Argo CD needs.
type Options struct {
	// Profile is the default profile if it is empty.
	Profile Profile
	// HealthChecks is a folder of Lua health checks, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// DeferredWrites lets idle polls put off their writes of status.reconciledAt.
	DeferredWrites DeferredWrites
	// HoldSync, OpenSyncWindows, OptInProgressiveSyncs and HasStandIn are described in [reconciler.Config].
	HoldSync              func(app apiserver.Ref) bool
	OpenSyncWindows       bool
	OptInProgressiveSyncs bool
	HasStandIn            func(schema.GroupKind) bool
}

// DeferredWrites is the world's support for controllers that batch writes which nothing can observe.
type DeferredWrites interface {
	// Register adds a flush function. It runs before any request, and before any other controller's task.
	Register(controller string, flush func())
	// Allowed reports whether an update of an object of a kind may be deferred now.
	Allowed(ref apiserver.Ref) bool
}

// Engine is Argo CD as an [engine.Engine].
type Engine struct {
	// Reconciler answers the questions that only Argo CD has. The caller must hold the world lock, and must
	// not keep the value: Reload replaces it.
	Reconciler *reconciler.Reconciler

	config reconciler.Config
}

var _ engine.Engine = (*Engine)(nil)

// New returns an Argo CD that continues from whatever the store holds. It writes nothing.
func New(config engine.Config, options Options) (*Engine, error) {
	profile, err := ResolveProfile(options.Profile)
	if err != nil {
		return nil, err
	}
	sources := config.Sources
	cache, _ := sources.Cache.(*reconciler.SourceCache)
	e := &Engine{config: reconciler.Config{
		Store: config.Store, Home: config.Home, Host: reconcilerHost{config.Host, options.DeferredWrites},
		Profile: profile, HealthChecks: options.HealthChecks, Shuffle: config.Shuffle, Outage: config.GitOutage,
		Repositories: sources.Repositories, CacheDir: sources.CacheDir, Offline: sources.Offline,
		Mirrors: sources.Mirrors, AllowHost: sources.AllowHost, SourceCache: cache,
		HoldSync: options.HoldSync, OpenSyncWindows: options.OpenSyncWindows, OptInProgressiveSyncs: options.OptInProgressiveSyncs,
		HasStandIn: options.HasStandIn,
	}}
	if err := e.Reload(); err != nil {
		return nil, err
	}
	options.DeferredWrites.Register(Name, func() { e.Reconciler.FlushDeferredWrites() })
	return e, nil
}

func (*Engine) Name() string { return Name }

func (*Engine) Namespace() string { return api.Namespace }

func (*Engine) FieldManagers() []string { return []string{"argocd-controller"} }

func (e *Engine) LongestPoll() time.Duration { return e.Reconciler.LongestPoll() }

// IsRoutine is false, because an idle poll changes only timestamps, which the journal leaves out.
func (*Engine) IsRoutine(apiserver.Change) bool { return false }

func (*Engine) IsRoutineTask(string) bool { return false }

func (e *Engine) Observe(server string, change apiserver.Change) {
	e.Reconciler.Observe(server, change)
}

func (e *Engine) Run(task string) { e.Reconciler.Run(task) }

func (*Engine) DescribeTask(task string) string { return reconciler.DescribeTask(task) }

func (e *Engine) NotifyPush(push engine.Push) error {
	return reconciler.Webhook(e.config.Home, reconciler.Push{MatchesURL: push.MatchesURL, Ref: push.Ref, DefaultBranch: push.DefaultBranch})
}

func (e *Engine) Restart() { e.Reconciler.Restart() }

func (e *Engine) Reload() error {
	reloaded, err := reconciler.New(e.config)
	if err == nil {
		e.Reconciler = reloaded
	}
	return err
}

func (e *Engine) PodLog(pod *corev1.Pod) ([]apiserver.LogLine, bool) {
	if pod.Namespace != api.Namespace || pod.Labels["app.kubernetes.io/name"] != api.ControllerName {
		return nil, false
	}
	return e.Reconciler.Log(), true
}
