package health

import (
	"cmp"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// conditionsView holds status.conditions, through which most operators report.
type reported struct {
	Status struct {
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration *int64 `json:"observedGeneration"`
}

type conditions []condition

// conditionRule maps a condition's type and status to a health status.
type sign struct {
	condition, status string
	health            api.HealthStatusCode
}

// evaluate returns the health of the first rule that matches. If none matches, it returns Progressing with
// the message otherwise.
func (cs conditions) read(otherwise string, signs ...sign) *api.HealthStatus {
	for _, s := range signs {
		for _, c := range cs {
			if c.Type == s.condition && c.Status == s.status {
				return verdict(s.health, c.Message)
			}
		}
	}
	return verdict(api.Progressing, otherwise)
}

// singleCondition returns the check for a kind whose health depends on one condition: Healthy if it is True,
// and Degraded if it is False.
func decidedBy(name, otherwise string) func(*reported) *api.HealthStatus {
	return func(r *reported) *api.HealthStatus {
		return r.Status.Conditions.read(otherwise, sign{name, "False", api.Degraded}, sign{name, "True", api.Healthy})
	}
}

func applicationSet(r *reported) *api.HealthStatus {
	return r.Status.Conditions.read("Waiting for the status to be reported",
		sign{"ErrorOccurred", "True", api.Degraded},
		sign{"ResourcesUpToDate", "False", api.Degraded},
		sign{"RolloutProgressing", "True", api.Progressing},
		sign{"ResourcesUpToDate", "True", api.Healthy})
}

func certificate(r *reported) *api.HealthStatus {
	return r.Status.Conditions.read("Waiting for certificate",
		sign{"Issuing", "True", api.Progressing},
		sign{"Ready", "False", api.Degraded},
		sign{"Ready", "True", api.Healthy})
}

// clusterExternalSecret reads only the newest condition, because the operator keeps old conditions in the
// list.
func clusterExternalSecret(r *reported) *api.HealthStatus {
	all := r.Status.Conditions
	return all[max(len(all)-1, 0):].read("Waiting for ClusterExternalSecret",
		sign{"Ready", "True", api.Healthy},
		sign{"PartiallyReady", "True", api.Degraded},
		sign{"NotReady", "True", api.Degraded})
}

func prometheus(r *reported) *api.HealthStatus {
	for _, c := range r.Status.Conditions {
		switch {
		case c.Type != "Available":
		case c.Status == "True":
			return verdict(api.Healthy, "All instances are available")
		case c.Reason == "SomePodsNotReady":
			return verdict(api.Progressing, cmp.Or(c.Message, c.Reason))
		default:
			return verdict(api.Degraded, cmp.Or(c.Message, c.Reason))
		}
	}
	return waiting("Waiting for initialization")
}

type workflowView struct {
	Status struct {
		Phase   string `json:"phase"`
		Message string `json:"message"`
	} `json:"status"`
}

func workflow(w *workflowView) *api.HealthStatus {
	status := api.HealthUnknown
	switch w.Status.Phase {
	case "", "Pending", "Running":
		status = api.Progressing
	case "Succeeded":
		status = api.Healthy
	case "Failed", "Error":
		status = api.Degraded
	}
	return verdict(status, w.Status.Message)
}
