package health

import (
	"cmp"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// conditionsView holds status.conditions, through which most operators report.
type conditionsView struct {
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
type conditionRule struct {
	condition, status string
	health            api.HealthStatusCode
}

// evaluate returns the health of the first rule that matches. If none matches, it returns Progressing with
// the message otherwise.
func (cs conditions) evaluate(otherwise string, rules ...conditionRule) *api.HealthStatus {
	for _, s := range rules {
		for _, c := range cs {
			if c.Type == s.condition && c.Status == s.status {
				return newHealth(s.health, c.Message)
			}
		}
	}
	return newHealth(api.Progressing, otherwise)
}

// singleCondition returns the check for a kind whose health depends on one condition: Healthy if it is True,
// and Degraded if it is False.
func singleCondition(name, otherwise string) func(*conditionsView) *api.HealthStatus {
	return func(r *conditionsView) *api.HealthStatus {
		return r.Status.Conditions.evaluate(otherwise, conditionRule{name, "False", api.Degraded}, conditionRule{name, "True", api.Healthy})
	}
}

func applicationSet(r *conditionsView) *api.HealthStatus {
	return r.Status.Conditions.evaluate("Waiting for the status to be reported",
		conditionRule{"ErrorOccurred", "True", api.Degraded},
		conditionRule{"ResourcesUpToDate", "False", api.Degraded},
		conditionRule{"RolloutProgressing", "True", api.Progressing},
		conditionRule{"ResourcesUpToDate", "True", api.Healthy})
}

func certificate(r *conditionsView) *api.HealthStatus {
	return r.Status.Conditions.evaluate("Waiting for certificate",
		conditionRule{"Issuing", "True", api.Progressing},
		conditionRule{"Ready", "False", api.Degraded},
		conditionRule{"Ready", "True", api.Healthy})
}

// clusterExternalSecret reads only the newest condition, because the operator keeps old conditions in the
// list.
func clusterExternalSecret(r *conditionsView) *api.HealthStatus {
	all := r.Status.Conditions
	return all[max(len(all)-1, 0):].evaluate("Waiting for ClusterExternalSecret",
		conditionRule{"Ready", "True", api.Healthy},
		conditionRule{"PartiallyReady", "True", api.Degraded},
		conditionRule{"NotReady", "True", api.Degraded})
}

func prometheus(r *conditionsView) *api.HealthStatus {
	for _, c := range r.Status.Conditions {
		switch {
		case c.Type != "Available":
		case c.Status == "True":
			return newHealth(api.Healthy, "All instances are available")
		case c.Reason == "SomePodsNotReady":
			return newHealth(api.Progressing, cmp.Or(c.Message, c.Reason))
		default:
			return newHealth(api.Degraded, cmp.Or(c.Message, c.Reason))
		}
	}
	return progressingf("Waiting for initialization")
}

// kyvernoPolicy is never Degraded. Argo CD has no check for a ClusterPolicy.
func kyvernoPolicy(r *conditionsView) *api.HealthStatus {
	for _, c := range r.Status.Conditions {
		if c.Type == "Ready" && c.Status == "True" && c.Reason == "Succeeded" && c.Message == "Ready" {
			return newHealth(api.Healthy, "Policy is ready")
		}
	}
	return progressingf("Waiting for Policy to be ready")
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
	return newHealth(status, w.Status.Message)
}

func scaledObject(r *conditionsView) *api.HealthStatus {
	return r.Status.Conditions.evaluate("Creating HorizontalPodAutoscaler Object",
		conditionRule{"Ready", "False", api.Degraded},
		conditionRule{"Fallback", "True", api.Degraded},
		conditionRule{"Paused", "True", api.Suspended},
		conditionRule{"Ready", "True", api.Healthy})
}

func scaledJob(r *conditionsView) *api.HealthStatus {
	return r.Status.Conditions.evaluate("Waiting for ScaledJob",
		conditionRule{"Ready", "False", api.Degraded},
		conditionRule{"Ready", "Unknown", api.Degraded},
		conditionRule{"Paused", "True", api.Suspended},
		conditionRule{"Ready", "True", api.Healthy})
}

// crossplane is the check for every kind of Crossplane and of its providers. Some of those never have a status.
func crossplane(r *conditionsView) *api.HealthStatus {
	rules := []conditionRule{{"LastAsyncOperation", "False", api.Degraded}, {"Synced", "False", api.Degraded}}
	for _, name := range []string{"Ready", "Healthy", "Offered", "Established", "ValidPipeline", "RevisionHealthy"} {
		rules = append(rules, conditionRule{name, "True", api.Healthy})
	}
	health := r.Status.Conditions.evaluate("Provisioning ...", rules...)
	if health.Status == api.Healthy || len(r.Status.Conditions) == 0 {
		return newHealth(api.Healthy, "Resource is up-to-date.")
	}
	return health
}
