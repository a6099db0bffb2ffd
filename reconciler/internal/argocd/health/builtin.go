package health

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// builtinCheck computes the health of objects of one kind.
type rule func(Object) (*api.HealthStatus, error)

// builtinChecks holds every health check that is written in Go, keyed by [keyOf].
var rules = sync.OnceValue(func() map[string]rule {
	return map[string]rule{
		"Pod":                                 on(pod),
		"Service":                             on(service),
		"PersistentVolumeClaim":               on(claim),
		"apps/Deployment":                     on(deployment),
		"apps/StatefulSet":                    on(statefulSet),
		"apps/DaemonSet":                      on(daemonSet),
		"apps/ReplicaSet":                     on(replicaSet),
		"batch/Job":                           on(job),
		"batch/CronJob":                       on(cronJob),
		"networking.k8s.io/Ingress":           on(ingress),
		"autoscaling/HorizontalPodAutoscaler": on(autoscaler),
		"policy/PodDisruptionBudget":          on(disruptionBudget),

		"apiregistration.k8s.io/APIService":             on(apiService),
		"apiextensions.k8s.io/CustomResourceDefinition": on(definition),

		"argoproj.io/Workflow":       on(workflow),
		"argoproj.io/ApplicationSet": on(applicationSet),

		"cert-manager.io/Certificate":   on(certificate),
		"cert-manager.io/Issuer":        on(decidedBy("Ready", "Initializing issuer")),
		"cert-manager.io/ClusterIssuer": on(decidedBy("Ready", "Initializing ClusterIssuer")),

		"external-secrets.io/ExternalSecret":        on(decidedBy("Ready", "Waiting for ExternalSecret")),
		"external-secrets.io/PushSecret":            on(decidedBy("Ready", "Waiting for PushSecret")),
		"external-secrets.io/SecretStore":           on(decidedBy("Ready", "Waiting for SecretStore")),
		"external-secrets.io/ClusterSecretStore":    on(decidedBy("Ready", "Waiting for ClusterSecretStore")),
		"external-secrets.io/ClusterExternalSecret": on(clusterExternalSecret),

		"bitnami.com/SealedSecret":         on(decidedBy("Synced", "Waiting for Sealed Secret to be decrypted")),
		"monitoring.coreos.com/Prometheus": on(prometheus),

		"gateway.networking.k8s.io/GatewayClass":     on(gatewayClass),
		"gateway.networking.k8s.io/Gateway":          on(gateway),
		"gateway.networking.k8s.io/HTTPRoute":        on(route),
		"gateway.networking.k8s.io/GRPCRoute":        on(route),
		"gateway.networking.k8s.io/BackendTLSPolicy": on(backendPolicy),
	}
})

// typedCheck adapts a check that takes a *T. It converts the object unless it is already a *T.
func on[T any](judge func(*T) *api.HealthStatus) rule {
	return func(object Object) (*api.HealthStatus, error) {
		if typed, ok := any(object).(*T); ok {
			return judge(typed), nil
		}
		typed := new(T)
		fields, err := fieldsOf(object)
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed)
		}
		if err != nil {
			return nil, fmt.Errorf("failed to convert unstructured %s to typed: %w", kindOf(object).Kind, err)
		}
		return judge(typed), nil
	}
}

// fieldsOf returns an object's unstructured content. The caller must not modify it.
func fieldsOf(object Object) (map[string]any, error) {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return u.Object, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
