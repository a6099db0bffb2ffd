package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// The releases that are modelled.
const (
	KubernetesVersion = apiserver.KubernetesVersion
	ArgoCDVersion     = reconciler.ArgoCDVersion
)

// Profile is a set of defaults for Argo CD's settings.
type Profile = reconciler.Profile

// The profiles: Argo CD as it is taught, and as it ships.
const (
	Strict = reconciler.Strict
	Stock  = reconciler.Stock
)

const stateFile = "state.db"

// Options says how to make a cluster. The zero value is a strict one with seed
// 1, in memory and offline, that starts at noon UTC on 1 January 2026.
type Options struct {
	Seed    uint64
	Start   time.Time
	Profile Profile

	// Dir is the folder that keeps the state across restarts; empty means memory.
	Dir string
	// Repos maps a repository's URL to a local one that stands for it, and is read afresh at each fetch.
	Repos map[string]string
	// Online allows fetching from remote hosts. Otherwise only CacheDir is used.
	Online bool
	// CacheDir keeps downloads between runs; empty means the user's cache folder.
	CacheDir string
	// Mirrors replaces the beginning of a remote URL before it is fetched.
	Mirrors map[string]string
	// HealthChecks is a folder of Lua health checks, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// NoReconciler leaves Applications to a controller from outside.
	NoReconciler bool
	// NoPushWebhook leaves a push to a hosted repository to be found by polling.
	NoPushWebhook bool
	// MaxObjects limits how many objects a cluster holds; 0 means the default.
	MaxObjects int
	// Warn hears of each new notice, and of failures while the clock runs by itself.
	// It must not call the cluster.
	Warn func(message string)
}

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}

func (o Options) config() world.Config {
	return world.Config{
		Sources: reconciler.Config{Offline: !o.Online, CacheDir: o.CacheDir, Mirrors: o.Mirrors, HealthChecks: o.HealthChecks},
		Folders: o.Repos, NoReconciler: o.NoReconciler, MaxObjects: o.MaxObjects, CallWebhooks: true,
		NoPushWebhook: o.NoPushWebhook,
		OnNotice:      func(notice world.Notice) { o.warn(notice.String()) },
	}
}

func (o Options) world() (*world.World, error) {
	origin := world.Origin{Seed: o.Seed, Start: o.Start, Profile: o.Profile}
	if o.MaxObjects < 0 {
		return nil, fmt.Errorf("a cluster cannot hold %d objects; give 0 for the built-in limit", o.MaxObjects)
	}
	if o.Dir == "" {
		return world.New(origin, o.config())
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; use another folder for the state", err)
	}
	w, err := world.Open(filepath.Join(o.Dir, stateFile), origin, o.config())
	switch {
	case errors.Is(err, store.ErrInUse):
		return nil, fmt.Errorf("%w; stop that gitopsim, or use another folder", err)
	case errors.Is(err, store.ErrNewer):
		return nil, fmt.Errorf("%w; upgrade gitopsim, or use another folder", err)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrForeign):
		return nil, fmt.Errorf("%w; it has not been changed: restore it from a copy, or move it away to start afresh", err)
	}
	return w, err
}
