package health

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

type rolloutView struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   struct {
		ObservedGeneration         string               `json:"observedGeneration"`
		WorkloadObservedGeneration string               `json:"workloadObservedGeneration"`
		Phase                      api.HealthStatusCode `json:"phase"`
		Message                    string               `json:"message"`
	} `json:"status"`
}

// rollout passes on the phase that Argo Rollouts reports, once that is about the current spec.
func rollout(r *rolloutView) *api.HealthStatus {
	workload, hasWorkload := r.Metadata.Annotations["rollout.argoproj.io/workload-generation"]
	switch s := r.Status; {
	case s.Phase == "" || s.ObservedGeneration != strconv.FormatInt(r.Metadata.Generation, 10),
		hasWorkload && s.WorkloadObservedGeneration != "" && s.WorkloadObservedGeneration != workload:
		return progressingf("Waiting for rollout spec update to be observed")
	case s.Phase == "Paused":
		return newHealth(api.Suspended, s.Message)
	default:
		return newHealth(s.Phase, s.Message)
	}
}
