package diagnose

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// explainRollout explains a Rollout that its controller refuses or has aborted. Any other is explained by its pods.
func (c Cluster) explainRollout(object *unstructured.Unstructured) Explanation {
	r, _ := rollout.Parse(object) // the status reports a malformed spec
	switch {
	case r.Status.InvalidSpec() != "":
		why := Explanation{Text: ": " + r.Status.InvalidSpec(), Reason: state.InvalidField, Remedy: "correct the field, or add what it names to git"}
		// A ClusterAnalysisTemplate is often kept in another repository.
		why.Unknown = slices.ContainsFunc(r.Spec.MissingTemplates(c.API.Reader, object.GetNamespace()), func(ref apiserver.Ref) bool { return ref.Namespace == "" })
		return why
	case r.Status.Abort:
		return Explanation{Text: ": " + r.Status.Message, Reason: state.UpdateAborted}
	}
	return Explanation{}
}
