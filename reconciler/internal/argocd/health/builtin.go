package health

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// builtinCheck computes the health of objects of one kind.
type builtinCheck func(Object) (*api.HealthStatus, error)

// builtinChecks holds every health check that is written in Go, keyed by [keyOf].
var builtinChecks = sync.OnceValue(func() map[string]builtinCheck {
	return map[string]builtinCheck{
		"Pod":                                 typedCheck(pod),
		"Service":                             typedCheck(service),
		"PersistentVolumeClaim":               typedCheck(persistentVolumeClaim),
		"apps/Deployment":                     typedCheck(deployment),
		"apps/StatefulSet":                    typedCheck(statefulSet),
		"apps/DaemonSet":                      typedCheck(daemonSet),
		"apps/ReplicaSet":                     typedCheck(replicaSet),
		"batch/Job":                           typedCheck(job),
		"batch/CronJob":                       typedCheck(cronJob),
		"networking.k8s.io/Ingress":           typedCheck(ingress),
		"autoscaling/HorizontalPodAutoscaler": typedCheck(autoscaler),
		"policy/PodDisruptionBudget":          typedCheck(disruptionBudget),

		"apiregistration.k8s.io/APIService":             typedCheck(apiService),
		"apiextensions.k8s.io/CustomResourceDefinition": typedCheck(customResourceDefinition),

		"argoproj.io/Workflow":       typedCheck(workflow),
		"argoproj.io/ApplicationSet": typedCheck(applicationSet),
		"argoproj.io/Rollout":        typedCheck(rollout),

		"postgresql.cnpg.io/Cluster": typedCheck(postgresCluster),
		"keda.sh/ScaledObject":       typedCheck(scaledObject),
		"keda.sh/ScaledJob":          typedCheck(scaledJob),

		"cert-manager.io/Certificate":   typedCheck(certificate),
		"cert-manager.io/Issuer":        typedCheck(singleCondition("Ready", "Initializing issuer")),
		"cert-manager.io/ClusterIssuer": typedCheck(singleCondition("Ready", "Initializing ClusterIssuer")),

		"external-secrets.io/ExternalSecret":        typedCheck(singleCondition("Ready", "Waiting for ExternalSecret")),
		"external-secrets.io/PushSecret":            typedCheck(singleCondition("Ready", "Waiting for PushSecret")),
		"external-secrets.io/SecretStore":           typedCheck(singleCondition("Ready", "Waiting for SecretStore")),
		"external-secrets.io/ClusterSecretStore":    typedCheck(singleCondition("Ready", "Waiting for ClusterSecretStore")),
		"external-secrets.io/ClusterExternalSecret": typedCheck(clusterExternalSecret),

		"bitnami.com/SealedSecret":         typedCheck(singleCondition("Synced", "Waiting for Sealed Secret to be decrypted")),
		"monitoring.coreos.com/Prometheus": typedCheck(prometheus),
		"kyverno.io/Policy":                typedCheck(kyvernoPolicy),

		"gateway.networking.k8s.io/GatewayClass":     typedCheck(gatewayClass),
		"gateway.networking.k8s.io/Gateway":          typedCheck(gateway),
		"gateway.networking.k8s.io/HTTPRoute":        typedCheck(route),
		"gateway.networking.k8s.io/GRPCRoute":        typedCheck(route),
		"gateway.networking.k8s.io/BackendTLSPolicy": typedCheck(backendTLSPolicy),
	}
})

// typedCheck adapts a check that takes a *T. It converts the object unless it is already a *T.
func typedCheck[T any](check func(*T) *api.HealthStatus) builtinCheck {
	return func(object Object) (*api.HealthStatus, error) {
		if typed, ok := any(object).(*T); ok {
			return check(typed), nil
		}
		typed := new(T)
		fields, err := fieldsOf(object)
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed)
		}
		if err != nil {
			return nil, fmt.Errorf("failed to convert unstructured %s to typed: %w", kindOf(object).Kind, err)
		}
		return check(typed), nil
	}
}

// fieldsOf returns an object's unstructured content. The caller must not modify it.
func fieldsOf(object Object) (map[string]any, error) {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return u.Object, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
