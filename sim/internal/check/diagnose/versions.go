package diagnose

import (
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// explainVersion says why a cluster does not serve one of Kubernetes' own kinds in a manifest's version. It leaves
// the problem alone for any other kind.
func explainVersion(p *state.Problem, cluster apiserver.Reader, o state.Object) {
	why, builtin := cluster.WhyUnserved(o.GroupVersionKind())
	if !builtin {
		return
	}
	refused := fmt.Sprintf("%s is refused: %s %s", state.ShortName(o.Ref), o.GetAPIVersion(), o.Ref.Kind)
	switch p.Remedy = "take the object out"; {
	case why.RemovedIn != "":
		p.Cause = fmt.Sprintf("%s was removed in Kubernetes %s, and the cluster has %s", refused, why.RemovedIn, cluster.Version())
	case why.IntroducedIn != "":
		p.Cause = fmt.Sprintf("%s is served only from Kubernetes %s on, and the cluster has %s", refused, why.IntroducedIn, cluster.Version())
		p.Remedy = "upgrade the cluster first"
	case why.Optional:
		p.Verdict, p.Remedy = report.Unknown, "give the cluster's facts with --facts"
		p.Cause = fmt.Sprintf("%s is not judged: Kubernetes %s serves %s %s only where that is turned on", state.ShortName(o.Ref), cluster.Version(), o.GetAPIVersion(), o.Ref.Kind)
	case why.TurnedOff:
		p.Cause = fmt.Sprintf("%s is not turned on in the cluster, which has Kubernetes %s", refused, cluster.Version())
		p.Remedy = "turn it on, and write the facts again with gitopsim facts"
	default:
		p.Verdict, p.Remedy = report.Unknown, "to go ahead without judging it, list it under accept in .gitopsim.yaml"
		p.Cause = fmt.Sprintf("%s is not judged: the cluster serves %s %s, which is not simulated", state.ShortName(o.Ref), o.GetAPIVersion(), o.Ref.Kind)
	}
	if why.Instead != "" {
		p.Remedy = "use the apiVersion " + why.Instead + ", whose fields may differ"
	}
}
