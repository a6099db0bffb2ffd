// Package reconciler behaves as Argo CD does: it fetches and renders sources,
// compares them with live objects, judges health, runs syncs and generates
// Applications from ApplicationSets.
//
// It has no goroutines or clock of its own. Its [Host] tells it of changes and
// runs it when it asks, and all that it remembers is in the store.
package reconciler

import (
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/app"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset"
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
	// Strict is Argo CD as it is taught.
	Strict Profile = "strict"
	// Stock is Argo CD as it ships.
	Stock Profile = "stock"
)

// Host is the world that a Reconciler runs in. Every method is called holding the turn.
type Host interface {
	// Now is the virtual time.
	Now() time.Time
	// Rand is the only source of randomness.
	Rand(purpose, subject string) uint64
	// Wake asks for Run(task) after a delay. Only a task's earliest wake-up is kept.
	Wake(task string, after time.Duration)
	// Poll is Wake for routine work, which goes on even when all is settled.
	Poll(task string, after time.Duration)
	// Unlocked gives up the turn while slow work runs. The clock holds, but
	// objects may change meanwhile.
	Unlocked(work func())
	// Cluster returns the simulated cluster that stands for an address, making
	// it, under the given name, on first use. It must not be called from Observe.
	Cluster(server, name string) (*apiserver.Server, error)
	// Notice says aloud that an object relies on something that is not modelled.
	Notice(about apiserver.Ref, text string)
	// Watched reports whether anything might see, or interfere with, each single write to an Application.
	Watched() bool
}

// Repositories finds the git repositories that are at hand without a network.
type Repositories interface {
	// Open returns the present state of the repository that a URL stands for, or
	// nil if it is to be fetched. Any goroutine may call it and use the result. If
	// that has a method Password() string, a repository Secret must have what it returns.
	Open(url string) (storer.Storer, error)
}

// Config is what a Reconciler is made of.
type Config struct {
	Store        *store.Store
	Host         Host
	Home         *apiserver.Server // the cluster that holds the Applications
	Profile      Profile
	Repositories Repositories
	// CacheDir keeps downloads between runs; empty means the user's cache folder.
	CacheDir string
	// Offline fetches nothing, and uses only what is in CacheDir.
	Offline bool
	// Mirrors replaces the beginning of a remote URL before it is fetched.
	Mirrors map[string]string
	// AllowHost, if set, says which hosts may be contacted.
	AllowHost func(host string) bool
	// HealthChecks is a folder of Lua checks, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// Outage, if set, may keep repositories from listing their refs. Any goroutine may call it.
	Outage func() error
	// Shuffle applies the objects of one kind in a wave in a drawn order, and not
	// by name: the real controller applies them concurrently.
	Shuffle bool
}

// settingsTask takes up a change to argocd-cm or argocd-cmd-params-cm.
const settingsTask = "settings"

// Reconciler is one installation of Argo CD. Its methods need the turn.
type Reconciler struct {
	host         Host
	installation *installation
	spokes       spokes
	apps         *app.Controller
	sets         *appset.Controller
}

// New returns a reconciler over whatever the store already holds. It writes nothing.
func New(config Config) (*Reconciler, error) {
	checks, err := health.LoadFolder(config.HealthChecks)
	if err != nil {
		return nil, err
	}
	sources := source.New(source.Options{
		Repositories: config.Repositories, CacheDir: config.CacheDir, Offline: config.Offline,
		Mirrors: config.Mirrors, AllowHost: config.AllowHost, Outage: config.Outage,
	})
	r := &Reconciler{
		host:         config.Host,
		spokes:       spokes{config.Host, config.Home.Reader},
		installation: &installation{home: config.Home.Reader, profile: settings.Profile(config.Profile), checks: checks},
	}
	r.apps = app.New(app.Config{
		Store: config.Store, Host: config.Host, Home: config.Home, Installation: r.installation, Sources: sources, Shuffle: config.Shuffle,
	})
	r.sets = appset.New(appset.Config{Store: config.Store, Host: config.Host, Home: config.Home, Installation: r.installation, Sources: sources})
	return r, nil
}

// Index gives the terms by which the reconciler looks objects up. Every cluster must use it.
func Index(object apiserver.Object) []string { return app.Index(object) }

// Observe is told of each change in the cluster at an address. It writes no objects.
func (r *Reconciler) Observe(server string, change apiserver.Change) {
	if server == api.InClusterServer {
		if r.installation.observe(change.Ref) {
			r.host.Wake(settingsTask, 0)
		}
		r.spokes.observe(change)
		r.sets.Observe(change)
	}
	r.apps.Observe(server, change)
}

// Run does a task that was given to the host's Wake or Poll.
func (r *Reconciler) Run(task string) {
	if !app.IsPoll(task) {
		r.CatchUp()
	}
	switch {
	case task == settingsTask:
		r.installation.warn(r.host)
		r.apps.Reconfigured()
	case strings.HasPrefix(task, spokeTask):
		r.spokes.ensure(strings.TrimPrefix(task, spokeTask))
	case strings.HasPrefix(task, appset.TaskPrefix):
		r.sets.Run(task)
	default:
		r.apps.Run(task)
	}
}

// CatchUp makes the writes that idle polls have put off while the host was not
// watched. The host calls it before anything but [Reconciler.Run] has the turn.
func (r *Reconciler) CatchUp() { r.apps.CatchUp() }

// PollCycle is the longest that a commit can go unnoticed: in the ref cache, and then between two polls.
func (r *Reconciler) PollCycle() time.Duration {
	timers := r.installation.Settings().Timers
	return timers.RefCache + 2*timers.Poll + timers.Jitter
}

// Restart makes the application controller forget what the real one keeps only in memory.
func (r *Reconciler) Restart() { r.apps.Restart() }

// Log returns the application controller's most recent log lines.
func (r *Reconciler) Log() []apiserver.LogLine { return r.apps.Log() }
