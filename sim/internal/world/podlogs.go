package world

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
)

// podsWithControllerLogs serves the logs of engines and add-ons as the logs of their placeholder pods.
type podsWithControllerLogs struct {
	apiserver.Pods
	world   *World
	cluster *Cluster
}

func (p *podsWithControllerLogs) Log(pod *corev1.Pod, container string, previous bool) ([]apiserver.LogLine, error) {
	if !previous {
		if lines, ok := p.controllerLog(pod); ok {
			masker := p.world.Masker(p.world.Store.Published())
			for i := range lines {
				lines[i].Text = masker.LogLine(lines[i].Text)
			}
			return lines, nil
		}
	}
	return p.Pods.Log(pod, container, previous)
}

func (p *podsWithControllerLogs) controllerLog(pod *corev1.Pod) ([]apiserver.LogLine, bool) {
	if p.cluster == p.world.Home {
		for _, e := range p.world.engines {
			if lines, ok := e.PodLog(pod); ok {
				return lines, true
			}
		}
	}
	return addon.PodLog(p.cluster.controllers, pod)
}
