package sim

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// KubernetesVersion is the Kubernetes release that is modelled.
const KubernetesVersion = apiserver.KubernetesVersion

// AddOnNames lists the names that [Options.With] accepts.
func AddOnNames() []string { return addon.Names() }

// Options configures a cluster. The zero value gives an offline, in-memory cluster with the strict profile and
// seed 1, which starts at noon UTC on 1 January 2026.
type Options struct {
	Seed    uint64
	Start   time.Time
	Profile Profile
	// With names the add-ons to install, such as "flux"; see [AddOnNames]. They are also added to a cluster that is
	// saved in Dir.
	With []string
	// Facts names a file that "gitopsim facts" or [ReadFacts] wrote. A new cluster gets all that it describes.
	Facts string
	// KubeVersion, such as "1.33", sets which API versions a new cluster serves, and what charts see.
	KubeVersion string

	// Dir is the state folder, which keeps the cluster across restarts. If it is empty, the cluster lives in
	// memory.
	Dir string
	// Repos maps a repository's URL to a local repository that is used in its place, and is read again at each
	// fetch.
	Repos map[string]string
	// Online allows fetching from remote hosts. Otherwise only CacheDir is used.
	Online bool
	// CacheDir keeps downloads between runs. Empty means the user's cache folder.
	CacheDir string
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// HealthChecks is a folder of Lua health checks, laid out as GROUP/KIND/health.lua.
	HealthChecks string
	// NoReconciler turns the simulated Argo CD and Flux off, and leaves their objects to an external controller.
	NoReconciler bool
	// NoPushWebhook turns off the webhook after a push to a hosted repository, so that Argo CD finds the commit at
	// its next poll.
	NoPushWebhook bool
	// MaxObjects limits how many objects a cluster holds. Zero means the default limit.
	MaxObjects int
	// Warn is called with each new notice, and with errors that occur while the clock runs on its own. It must not
	// call the cluster's methods.
	Warn func(message string)
	// Progress, if it is set, is told in a few words how far a scenario has got. Several goroutines may call it.
	Progress func(text string)
}

func (o Options) progress(format string, args ...any) {
	if o.Progress != nil {
		o.Progress(fmt.Sprintf(format, args...))
	}
}

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}

func (o Options) worldConfig() world.Config {
	return world.Config{
		Sources:      engine.Sources{Offline: !o.Online, CacheDir: o.CacheDir, Mirrors: o.Mirrors},
		HealthChecks: o.HealthChecks,
		Folders:      o.Repos, NoReconciler: o.NoReconciler, MaxObjects: o.MaxObjects, CallWebhooks: true,
		NoPushWebhook: o.NoPushWebhook,
		OnNotice:      func(notice world.Notice) { o.warn(notice.String()) },
	}
}

func (o Options) newWorld() (*world.World, error) {
	if _, err := addon.FindAll(o.With); err != nil {
		return nil, err
	}
	origin, known, err := o.withFacts(world.Origin{Seed: o.Seed, Start: o.Start, Profile: o.Profile})
	if err != nil {
		return nil, err
	}
	w, err := o.openWorld(origin)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(w.EnableAddOns(o.With...), installFacts(w, known)); err != nil {
		return nil, errors.Join(err, w.Store.Close())
	}
	return w, nil
}

func (o Options) openWorld(origin world.Origin) (*world.World, error) {
	if o.MaxObjects < 0 {
		return nil, fmt.Errorf("a cluster cannot hold %d objects; give 0 for the built-in limit", o.MaxObjects)
	}
	if o.Dir == "" {
		return world.New(origin, o.worldConfig())
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; use another folder for the state", err)
	}
	folder := stateFolder(o.Dir)
	if err := folder.checkNoForeignFiles(); err != nil {
		return nil, err
	}
	w, err := world.Open(folder.path(stateFile), origin, o.worldConfig())
	switch {
	case errors.Is(err, store.ErrInUse):
		return nil, fmt.Errorf("%w; stop that gitopsim, or use another folder", err)
	case errors.Is(err, store.ErrNewer):
		return nil, fmt.Errorf("%w; upgrade gitopsim, or use another folder", err)
	case errors.Is(err, store.ErrStrayLog):
		return nil, fmt.Errorf("%w; it has not been changed: put that %s back, or delete the log to give up those writes", err, stateFile)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrForeign):
		return nil, fmt.Errorf("%w; it has not been changed: restore it from a copy, or move it away to start afresh", err)
	case err != nil:
		return nil, err
	}
	if err := errors.Join(folder.ignoreInGit(o.warn), folder.removeTemporaryFiles()); err != nil {
		return nil, errors.Join(err, w.Store.Close())
	}
	return w, nil
}
