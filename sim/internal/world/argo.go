package world

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
)

// argoController is the name of the reconciler's timers.
const argoController = "argocd"

// argoHost is the world as the reconciler sees it.
type argoHost struct{ w *World }

func (h argoHost) Now() time.Time { return h.w.Loop.Now() }

func (h argoHost) Rand(purpose, subject string) uint64 { return h.w.Loop.Rand(purpose, subject) }

func (h argoHost) Wake(task string, after time.Duration) { h.w.Loop.Wake(argoTask(task), after) }

func (h argoHost) Poll(task string, after time.Duration) { h.w.Loop.Poll(argoTask(task), after) }

func (h argoHost) Unlocked(work func()) { h.w.Loop.UnlockedNoFlush(work) }

func (h argoHost) Cluster(server, name string) (*apiserver.Server, error) {
	c, err := h.w.clusterAt(server, name)
	if err != nil {
		return nil, err
	}
	return c.API, nil
}

func (h argoHost) Notice(about apiserver.Ref, text string) {
	h.w.notice(Notice{Cluster: HomeName, About: about, Text: text})
}

func (h argoHost) Watched() bool {
	return slices.ContainsFunc(h.w.watchers, func(w *watcher) bool { return w.closely }) || h.w.Home.API.Watched() || h.w.spells().Len() > 0
}

func argoTask(key string) loop.Task { return loop.Task{Controller: argoController, Key: key} }

func (w *World) runReconciler(task loop.Task) {
	if w.config.NoReconciler {
		// The task stays queued for a later run that has the reconciler on.
		w.Loop.Poll(task, time.Minute)
		return
	}
	if restart, down := suffering(w.spells(), ReconcilerRestart, ""); down {
		w.Loop.Wake(task, max(restart.Until.Sub(w.Loop.Now()), 0)+kube.Reaction)
		return
	}
	w.Reconciler.Run(task.Key)
}

// argoPods gives the reconciler's log as that of the application controller's pod.
type argoPods struct {
	apiserver.Pods
	world *World
	home  bool
}

func (p *argoPods) Log(pod *corev1.Pod, container string, previous bool) ([]apiserver.LogLine, error) {
	isController := pod.Namespace == "argocd" && pod.Labels["app.kubernetes.io/name"] == "argocd-application-controller"
	if p.home && isController && !previous {
		return p.world.Reconciler.Log(), nil
	}
	return p.Pods.Log(pod, container, previous)
}
