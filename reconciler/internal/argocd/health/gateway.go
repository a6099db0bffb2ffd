package health

import (
	"cmp"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// gatewayView holds the fields that health checks read from any Gateway API kind.
type gatewayView struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Status struct {
		Conditions conditions         `json:"conditions"`
		Listeners  []attachmentStatus `json:"listeners"`
		Parents    []attachmentStatus `json:"parents"`
		Ancestors  []attachmentStatus `json:"ancestors"`
	} `json:"status"`
}

// attachmentStatus is the status of one listener, parent or ancestor.
type attachmentStatus struct {
	Parent     objectRef  `json:"parentRef"`
	Ancestor   objectRef  `json:"ancestorRef"`
	Conditions conditions `json:"conditions"`
}

type objectRef struct {
	Name string `json:"name"`
}

// outdated reports whether a condition was observed for a different generation.
func (g *gatewayView) outdated(c condition) bool {
	return g.Metadata.Generation != 0 && c.ObservedGeneration != nil && *c.ObservedGeneration != g.Metadata.Generation
}

// firstProblem returns the health for the first condition that keeps a gateway, listener or route from
// serving traffic, or nil.
func (cs conditions) firstProblem(prefix, part string) *api.HealthStatus {
	for _, needed := range []string{"ResolvedRefs", "Accepted", "Programmed"} {
		for _, c := range cs {
			switch {
			case c.Type != needed || c.Status == "True":
			case needed == "Programmed":
				return newHealth(api.Progressing, prefix+cmp.Or(c.Message, part+" is still being programmed"))
			case c.Status == "False":
				return newHealth(api.Degraded, prefix+cmp.Or(c.Message, "Failed condition: "+needed))
			}
		}
	}
	return nil
}

func (g *gatewayView) healthyIf(reported bool) *api.HealthStatus {
	if reported {
		return newHealth(api.Healthy, g.Kind+" is healthy")
	}
	return progressingf("Waiting for %s status", g.Kind)
}

func gatewayClass(g *gatewayView) *api.HealthStatus {
	for _, c := range g.Status.Conditions {
		switch {
		case c.Type != "Accepted" || g.outdated(c):
		case c.Status == "True":
			return newHealth(api.Healthy, cmp.Or(c.Message, "GatewayClass is accepted"))
		case c.Status == "False":
			return newHealth(api.Degraded, cmp.Or(c.Message, "GatewayClass is not accepted"))
		case c.Message != "":
			return newHealth(api.Progressing, c.Message)
		}
	}
	return g.healthyIf(false)
}

func gateway(g *gatewayView) *api.HealthStatus {
	found := g.Status.Conditions.firstProblem("", "Gateway")
	for _, listener := range g.Status.Listeners {
		found = cmp.Or(found, listener.Conditions.firstProblem("Listener: ", "Listener"))
	}
	return cmp.Or(found, g.healthyIf(g.Status.Conditions != nil || len(g.Status.Listeners) > 0))
}

func route(g *gatewayView) *api.HealthStatus {
	var reported bool
	for _, parent := range g.Status.Parents {
		// Argo CD checks the generation only for an HTTPRoute.
		if g.Kind == "HTTPRoute" && slices.ContainsFunc(parent.Conditions, g.outdated) {
			continue
		}
		if found := parent.Conditions.firstProblem("Parent "+parent.Parent.Name+": ", "Route"); found != nil {
			return found
		}
		reported = reported || len(parent.Conditions) > 0
	}
	return g.healthyIf(reported)
}

func backendTLSPolicy(g *gatewayView) *api.HealthStatus {
	var rejected *api.HealthStatus
	var accepted bool
	for _, ancestor := range g.Status.Ancestors {
		for _, c := range ancestor.Conditions {
			switch {
			case g.outdated(c):
				return progressingf("Waiting for Ancestor %s to update BackendTLSPolicy status", ancestor.Ancestor.Name)
			case c.Status == "True":
				accepted = accepted || c.Type == "Accepted"
			case c.Type == "Accepted" || c.Type == "ResolvedRefs":
				rejected = cmp.Or(rejected, newHealth(api.Degraded, "Ancestor "+ancestor.Ancestor.Name+": "+c.Message))
			}
		}
	}
	return cmp.Or(rejected, g.healthyIf(accepted))
}
