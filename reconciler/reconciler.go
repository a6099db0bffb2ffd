// Package reconciler behaves as Argo CD does: it fetches and renders sources,
// compares them with live objects, assesses health, runs syncs and generates
// Applications from ApplicationSets.
//
// It has no goroutines or clock of its own. Its [Host] reports changes to it and
// runs the tasks that it schedules. All of its state is in the store.
package reconciler

import (
	"time"

	"github.com/go-git/go-git/v5/plumbing/storer"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/app"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/generate"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/store"
)

// ArgoCDVersion is the release that is modelled.
const ArgoCDVersion = "v3.5.1"

// Profile is a set of defaults for argocd-cm.
type Profile string

// The profiles.
const (
	// Strict is Argo CD as tutorials describe it.
	Strict Profile = "strict"
	// Stock is Argo CD with the settings that it ships with.
	Stock Profile = "stock"
)

// Host is the world that a Reconciler runs in. Every method is called with the world lock held.
type Host interface {
	// Now returns the virtual time.
	Now() time.Time
	// Rand is the only source of randomness.
	Rand(purpose, subject string) uint64
	// Schedule schedules a call of Run(task) after a delay. A task has one timer: the earliest.
	Schedule(task string, after time.Duration)
	// SchedulePoll schedules periodic work, which does not keep the world from settling.
	SchedulePoll(task string, after time.Duration)
	// Unlocked releases the world lock while slow work runs. The clock stands still, but objects may change.
	Unlocked(work func())
	// Cluster returns the cluster whose address is server. If there is none, Cluster creates it with the given
	// name. It must not be called from Observe.
	Cluster(server, name string) (*apiserver.Server, error)
	// FindCluster returns the cluster whose address is server, or nil if there is none.
	FindCluster(server string) *apiserver.Server
	// Notice tells the user that an object relies on something that is not modelled.
	Notice(about apiserver.Ref, text string)
	// WritesObserved reports whether anything could see, or interfere with, an individual write to an Application. While
	// it is false, idle polls may defer their writes.
	WritesObserved(app apiserver.Ref) bool
}

// Repositories opens the git repositories that need no network.
type Repositories interface {
	// Open returns the current state of the repository at a URL, or nil if the URL must be fetched over the
	// network. Any goroutine may call it and use the result. If the result has a method Password() string, Argo CD
	// needs a repository Secret with that password.
	Open(url string) (storer.Storer, error)
}

// Config configures a Reconciler.
type Config struct {
	Store        *store.Store
	Host         Host
	Home         *apiserver.Server // the cluster that holds the Applications
	Profile      Profile
	Repositories Repositories
	// CacheDir keeps downloads between runs. Empty means the user's cache folder.
	CacheDir string
	// Offline forbids fetching, so that only what is in CacheDir is used.
	Offline bool
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// AllowHost, if set, reports whether a host may be contacted.
	AllowHost func(host string) bool
	// HealthChecks is a folder of Lua checks, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// Outage, if set, returns the error that listing a repository's refs must fail with, or nil. Any goroutine may
	// call it.
	Outage func() error
	// Shuffle applies the objects of one kind in a wave in random order, and not by name, because the real
	// controller applies them concurrently.
	Shuffle bool
	// SourceCache, if set, is shared with other Reconcilers.
	SourceCache *SourceCache
	// HoldSync, if set, is called with the world lock held before a requested operation starts. If it returns true,
	// the operation does not start, and HoldSync is called again one virtual second later. It may write objects, and
	// may call the Reconciler's methods that release the lock.
	HoldSync func(app apiserver.Ref) bool
	// OpenSyncWindows syncs every Application as it will be synced when its windows next allow that. Windows that are
	// malformed, or that allow no such sync within a year, still block it.
	OpenSyncWindows bool
	// OptInProgressiveSyncs leaves RollingSync off, as Argo CD does, unless argocd-cmd-params-cm turns it on.
	OptInProgressiveSyncs bool
	// HasStandIn, if set, reports whether a stand-in gives the objects of a kind their status. A custom resource of
	// any other kind is then assumed healthy if its Lua check asks for a status that it does not have.
	HasStandIn func(schema.GroupKind) bool
}

// Reconciler is one installation of Argo CD. The caller of its methods must hold the world lock.
type Reconciler struct {
	host         Host
	installation *installation
	spokes       spokes
	apps         *app.Controller
	sets         *appset.Controller
}

// New returns a reconciler that continues from whatever the store holds. It writes nothing.
func New(config Config) (*Reconciler, error) {
	checks, err := health.LoadFolder(config.HealthChecks)
	if err != nil {
		return nil, err
	}
	sources := source.New(source.Options{
		Repositories: config.Repositories, CacheDir: config.CacheDir, Offline: config.Offline,
		Mirrors: config.Mirrors, AllowHost: config.AllowHost, Outage: config.Outage, Shared: config.SourceCache.internal(),
	})
	r := &Reconciler{
		host:   config.Host,
		spokes: spokes{config.Host, config.Home.Reader},
		installation: &installation{
			home: config.Home.Reader, profile: settings.Profile(config.Profile), checks: checks,
			optInProgressiveSyncs: config.OptInProgressiveSyncs, hasStandIn: config.HasStandIn,
		},
	}
	r.apps = app.New(app.Config{
		Store: config.Store, Host: config.Host, Home: config.Home, Installation: r.installation, Sources: sources, Shuffle: config.Shuffle,
		HoldSync: config.HoldSync, OpenSyncWindows: config.OpenSyncWindows,
	})
	r.sets = appset.New(appset.Config{Store: config.Store, Host: config.Host, Home: config.Home, Installation: r.installation, Sources: sources})
	return r, nil
}

// Index returns the terms by which the reconciler looks an object up. Every cluster must index its objects with
// it.
func Index(object apiserver.Object) []string { return app.Index(object) }

// Observe is called for each change in the cluster whose address is server. It writes no objects.
func (r *Reconciler) Observe(server string, change apiserver.Change) {
	if server == api.InClusterServer {
		if r.installation.observe(change.Ref) {
			r.host.Schedule(settingsTask, 0)
		}
		r.spokes.observe(change)
		r.sets.Observe(change)
	}
	r.apps.Observe(server, change)
}

// FlushDeferredWrites makes the writes that idle polls have deferred. The host must call it before anything but
// [Reconciler.Run] takes the world lock.
func (r *Reconciler) FlushDeferredWrites() { r.apps.FlushDeferredWrites() }

// LongestPoll returns the longest time that a commit can go unnoticed: first in the ref cache, and then between
// polls.
func (r *Reconciler) LongestPoll() time.Duration {
	timers := r.installation.Settings().Timers
	return timers.RefCache + 2*timers.Poll + timers.Jitter
}

// ProgressiveSyncs reports whether the ApplicationSet controller follows a RollingSync strategy.
func (r *Reconciler) ProgressiveSyncs() bool {
	return r.installation.Settings().ApplicationSets.ProgressiveSyncs
}

// UnreadableKey is a key of argocd-cm whose value Argo CD cannot load.
type UnreadableKey = settings.UnreadableKey

// UnreadableSettings returns the keys of argocd-cm that stop every comparison.
func (r *Reconciler) UnreadableSettings() []UnreadableKey {
	return r.installation.Settings().Unreadable
}

// GeneratorPanic is the error of [Reconciler.Generate] for generators that make Argo CD's controller panic.
type GeneratorPanic = generate.PanicError

// Restart drops the state that the real application controller keeps only in memory.
func (r *Reconciler) Restart() { r.apps.Restart() }

// Log returns the application controller's most recent log lines.
func (r *Reconciler) Log() []apiserver.LogLine { return r.apps.Log() }
