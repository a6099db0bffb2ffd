package addon

import (
	"github.com/gitopsim/gitopsim/reconciler/flux"
)

// table lists the add-ons.
var table = []AddOn{
	Flux,
}

// Flux is the second GitOps engine. Its controllers and their logs are in package engine/flux.
var Flux = AddOn{
	Name: "flux", Title: "Flux", Namespace: flux.Namespace, HomeOnly: true,
	Groups: []string{"toolkit.fluxcd.io", "extensions.fluxcd.io"},
	CRDs:   flux.CRDs,
	Workloads: []Workload{
		fluxWorkload("source-controller", "v1.9.1"),
		fluxWorkload("kustomize-controller", "v1.9.1"),
		fluxWorkload("helm-controller", "v1.6.1"),
	},
}

func fluxWorkload(name, version string) Workload {
	return Workload{
		Name: name, Container: "manager", Image: "ghcr.io/fluxcd/" + name + ":" + version,
		Selector: map[string]string{"app": name}, Labels: flux.Labels(name),
	}
}
