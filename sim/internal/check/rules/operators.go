package rules

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// This file has what a real operator would report, although its stand-in or the app's health check does not.

// referringSpec has the fields by which autoscalers and the common custom resources refer to other objects.
type referringSpec struct {
	ScaleTargetRef namedRef `json:"scaleTargetRef"`
	Triggers       []struct {
		AuthenticationRef namedRef `json:"authenticationRef"`
	} `json:"triggers"`
	Cluster        namedRef `json:"cluster"`
	IssuerRef      namedRef `json:"issuerRef"`
	SecretStoreRef namedRef `json:"secretStoreRef"`
}

type namedRef struct {
	APIVersion string `json:"apiVersion"`
	Group      string `json:"group"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// operatorLinks returns the links that an object's controller needs, and that are not verified when it is applied.
func (c *clusterInGit) operatorLinks(o state.Object) (links []link) {
	add := func(field, group, defaultKind string, to namedRef) {
		ref := apiserver.Ref{Group: group, Kind: cmp.Or(to.Kind, defaultKind), Namespace: o.Ref.Namespace, Name: to.Name}
		if slices.Contains([]string{"ClusterIssuer", "ClusterSecretStore", "ClusterTriggerAuthentication", "ClusterAnalysisTemplate"}, ref.Kind) {
			ref.Namespace = ""
		}
		if to.Name != "" {
			links = append(links, c.objectLink(toObject, ref, field))
		}
	}
	spec := func() referringSpec {
		return decode[struct {
			Spec referringSpec `json:"spec"`
		}](o.Unstructured).Spec
	}
	switch group := o.Ref.Group; group {
	case "autoscaling", "keda.sh":
		target := spec().ScaleTargetRef
		add("spec.scaleTargetRef", schema.FromAPIVersionAndKind(cmp.Or(target.APIVersion, "apps/v1"), "").Group, "Deployment", target)
		for _, trigger := range spec().Triggers {
			add("spec.triggers.authenticationRef", group, "TriggerAuthentication", trigger.AuthenticationRef)
		}
	case "postgresql.cnpg.io":
		if o.Ref.Kind != "Backup" { // a backup outlives its cluster
			add("spec.cluster", group, "Cluster", spec().Cluster)
		}
	case "cert-manager.io":
		if issuer := spec().IssuerRef; cmp.Or(issuer.Group, group) == group {
			add("spec.issuerRef", group, "Issuer", issuer)
		}
	case "external-secrets.io":
		add("spec.secretStoreRef", group, "SecretStore", spec().SecretStoreRef)
	case rollout.Kind.Group:
		if o.Ref.Kind == rollout.Kind.Kind {
			r, _ := rollout.Parse(o.Unstructured) // its status reports a malformed spec
			for _, template := range r.Spec.Templates(o.Ref.Namespace) {
				add("spec.strategy", group, template.Kind, namedRef{Name: template.Name})
			}
		}
	}
	return links
}

// failedStandIns finds the custom resources from which their operator would make an invalid object, where no health
// check has shown that.
func failedStandIns(c *Change) (found []Found) {
	for _, app := range c.Head.Apps {
		for _, o := range app.Objects {
			key := state.Key{Server: app.Server, Ref: o.Ref}
			failure := standin.Failure(c.Head.Live(key))
			if failure == "" || slices.ContainsFunc(app.Problems, func(p state.Problem) bool { return p.Object == o.Ref && isFailure(p) }) {
				continue
			}
			p := state.Problem{Rule: state.Unhealthy, Object: o.Ref, Place: o.Place, Inherited: failure == standin.Failure(c.Base.Live(key))}
			found = append(found, Found{app, diagnose.ExplainStandIn(failure).Complete(p, state.ShortName(o.Ref)+" is not ready")})
		}
	}
	return found
}

func (c *Change) hasNewFailure(app *state.App, object apiserver.Ref) bool {
	return slices.ContainsFunc(c.problemsOf(app), func(p state.Problem) bool { return p.Object == object && isFailure(p) && c.isNew(app, p) })
}
