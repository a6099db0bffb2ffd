package health

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

type postgresClusterView struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   struct {
		Phase       string     `json:"phase"`
		PhaseReason string     `json:"phaseReason"`
		Conditions  conditions `json:"conditions"`
	} `json:"status"`
}

// postgresPhases lists CloudNativePG's phases by the health that Argo CD gives them.
var postgresPhases = map[api.HealthStatusCode][]string{
	api.Healthy: {"Cluster in healthy state"},
	api.Progressing: {
		"Setting up primary", "Creating a new replica", "Upgrading cluster", "Waiting for the instances to become active", "Promoting to primary cluster",
	},
	api.Degraded: {
		"Switchover in progress", "Failing over", "Upgrading Postgres major version", "Cluster upgrade delayed", "Waiting for user action",
		"Primary instance is being restarted in-place", "Primary instance is being restarted without a switchover",
		"Cluster cannot execute instance online upgrade due to missing architecture binary", "Online upgrade in progress", "Applying configuration",
	},
	api.Suspended: {
		"Unable to create required cluster objects", "Cluster cannot proceed to reconciliation due to an unknown plugin being required",
		"Cluster has incomplete or invalid image catalog", "Cluster is unrecoverable and needs manual intervention",
	},
}

func postgresCluster(c *postgresClusterView) *api.HealthStatus {
	const hibernation = "cnpg.io/hibernation"
	if c.Metadata.Annotations["cnpg.io/reconciliationLoop"] == "disabled" {
		return newHealth(api.Suspended, "Cluster reconciliation is suspended")
	}
	health := c.Status.Conditions.evaluate(c.Status.PhaseReason, conditionRule{hibernation, "True", api.Suspended}, conditionRule{hibernation, "False", api.Degraded})
	if health.Status != api.Progressing || len(c.Status.Conditions) == 0 {
		return health
	}
	health.Status = api.HealthUnknown
	for status, phases := range postgresPhases {
		if slices.Contains(phases, c.Status.Phase) {
			health.Status = status
		}
	}
	return health
}
