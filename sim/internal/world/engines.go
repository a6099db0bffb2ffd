package world

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/engine/argocd"
	"github.com/gitopsim/gitopsim/sim/internal/engine/flux"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
)

// This file lists the GitOps engines. It is the only file of the package that names one; the others loop
// over World.engines.

// Profile is a set of defaults for Argo CD's settings.
type Profile = argocd.Profile

func resolveProfile(profile Profile) (Profile, error) { return argocd.ResolveProfile(profile) }

// adapters gives access to each engine's own features, such as Argo CD's rollback.
type adapters struct {
	ArgoCD *argocd.Engine
	// Flux is idle unless its add-on is on.
	Flux *flux.Engine
}

// attachEngines creates the engines over the world's store.
func (w *World) attachEngines() (err error) {
	w.ArgoCD, err = argocd.New(w.engineConfig(argocd.Name), argocd.Options{
		Profile: w.Origin.Profile, HealthChecks: w.config.HealthChecks, DeferredWrites: &w.deferredWrites,
		HoldSync: w.config.HoldSync, OpenSyncWindows: w.config.OpenSyncWindows, OptInProgressiveSyncs: w.config.OptInProgressiveSyncs,
		HasStandIn: w.standInLookup(),
	})
	if err != nil {
		return err
	}
	w.Flux = flux.New(w.engineConfig(flux.Name), flux.Options{
		HomeServer: homeServer, HoldSync: w.config.HoldSync, SkipWait: w.config.SkipWait, UnlimitedWorkers: w.config.UnlimitedWorkers,
	})
	w.engines = []engine.Engine{w.ArgoCD, w.Flux}
	for _, e := range w.engines {
		w.handlers[e.Name()] = func(task loop.Task) { w.runEngineTask(e, task) }
	}
	return nil
}

// reloadEngines has every engine forget what it has read from the store.
func (w *World) reloadEngines() (err error) {
	for _, e := range w.engines {
		err = errors.Join(err, e.Reload())
	}
	return err
}

// installEngines creates the objects of the engines that every new cluster has.
func installEngines(home *apiserver.Server) error { return argocd.Install(home) }

// engineIndex returns the terms by which the engines look an object up.
func engineIndex(object apiserver.Object) []string { return argocd.Index(object) }
