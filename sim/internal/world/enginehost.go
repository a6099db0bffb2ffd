package world

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
)

// engineConfig returns the configuration for the engine with the given name.
func (w *World) engineConfig(name string) engine.Config {
	sources := w.config.Sources
	if sources.Repositories == nil {
		sources.Repositories = w.Repos
	}
	return engine.Config{
		Host: engineHost{world: w, name: name}, Store: w.Store, Home: w.Home.API, Sources: sources,
		GitOutage: w.gitOutageError, Shuffle: w.Origin.Seed != loop.NoJitterSeed,
	}
}

// engineHost implements [engine.Host] for one engine.
type engineHost struct {
	world *World
	name  string
}

func (h engineHost) Now() time.Time { return h.world.Loop.Now() }

func (h engineHost) Rand(purpose, subject string) uint64 { return h.world.Loop.Rand(purpose, subject) }

func (h engineHost) Schedule(task string, after time.Duration) {
	h.world.Loop.Schedule(loop.Task{Controller: h.name, Key: task}, after)
}

func (h engineHost) SchedulePoll(task string, after time.Duration) {
	h.world.Loop.SchedulePeriodic(loop.Task{Controller: h.name, Key: task}, after)
}

func (h engineHost) Unlocked(work func()) { h.world.Loop.UnlockedNoFlush(work) }

func (h engineHost) Cluster(server, name string) (*apiserver.Server, error) {
	c, err := h.world.EnsureCluster(server, name)
	if err != nil {
		return nil, err
	}
	return c.API, nil
}

func (h engineHost) FindCluster(server string) *apiserver.Server {
	for _, c := range h.world.Clusters() {
		if c.Server == server {
			return c.API
		}
	}
	return nil
}

func (h engineHost) Notice(about apiserver.Ref, text string) {
	h.world.addNotice(Notice{Cluster: HomeName, About: about, Text: text})
}

func (h engineHost) Event(component string, about apiserver.Object, eventType, reason, message string, annotations map[string]string) {
	h.world.Home.controllers.Env(component, component).AnnotatedEvent(about, annotations, eventType, reason, message)
}

// runningEngines returns the engines that react to changes: all of them, unless Config.NoReconciler is set.
func (w *World) runningEngines() []engine.Engine {
	if w.config.NoReconciler {
		return nil
	}
	return w.engines
}

func (w *World) runEngineTask(e engine.Engine, task loop.Task) {
	if w.config.NoReconciler {
		// Keep the task queued, in case the state folder is opened later with the engines on.
		w.Loop.SchedulePeriodic(task, time.Minute)
		return
	}
	if restart, down := activeFault(w.faults(), faultReconcilerRestart, ""); down {
		w.Loop.Schedule(task, max(restart.Until.Sub(w.Loop.Now()), 0)+kube.ReactionDelay)
		return
	}
	e.Run(task.Key)
}
