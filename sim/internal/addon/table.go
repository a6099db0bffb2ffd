package addon

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
)

// table lists the add-ons.
var table = []AddOn{
	Flux,
	Gatekeeper,
	Kyverno,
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

// Gatekeeper is a policy engine. It runs in the API server, which also has its controller.
var Gatekeeper = AddOn{
	Name: "gatekeeper", Title: "Gatekeeper", Namespace: apiserver.GatekeeperNamespace,
	Groups: []string{"gatekeeper.sh"},
	CRDs:   apiserver.GatekeeperCRDs,
	Workloads: []Workload{
		gatekeeperWorkload("gatekeeper-controller-manager", "controller-manager", "webhook"),
		gatekeeperWorkload("gatekeeper-audit", "audit-controller", "audit"),
	},
}

func gatekeeperWorkload(name, role, operation string) Workload {
	return Workload{
		Name: name, Container: "manager", Image: "openpolicyagent/gatekeeper:v3.23.0",
		Selector: map[string]string{"control-plane": role, "gatekeeper.sh/operation": operation, "gatekeeper.sh/system": "yes"},
	}
}

// Kyverno is a policy engine, which runs inside the API server.
var Kyverno = AddOn{
	Name: "kyverno", Title: "Kyverno", Namespace: "kyverno",
	Groups: []string{"kyverno.io"},
	CRDs:   apiserver.KyvernoCRDs,
	Workloads: []Workload{{
		Name: "kyverno-admission-controller", Container: "kyverno", Image: "reg.kyverno.io/kyverno/kyverno:v1.19.0",
		Selector: map[string]string{
			"app.kubernetes.io/component": "admission-controller",
			"app.kubernetes.io/instance":  "kyverno",
			"app.kubernetes.io/part-of":   "kyverno",
		},
	}},
}
