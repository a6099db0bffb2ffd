package health

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func healthyOrProgressing(done bool) *api.HealthStatus {
	if done {
		return newHealth(api.Healthy, "")
	}
	return newHealth(api.Progressing, "")
}

func service(s *corev1.Service) *api.HealthStatus {
	return healthyOrProgressing(s.Spec.Type != corev1.ServiceTypeLoadBalancer || len(s.Status.LoadBalancer.Ingress) > 0)
}

func ingress(i *networkingv1.Ingress) *api.HealthStatus {
	return healthyOrProgressing(len(i.Status.LoadBalancer.Ingress) > 0)
}

func persistentVolumeClaim(c *corev1.PersistentVolumeClaim) *api.HealthStatus {
	switch c.Status.Phase {
	case corev1.ClaimBound, corev1.ClaimPending:
		return healthyOrProgressing(c.Status.Phase == corev1.ClaimBound)
	case corev1.ClaimLost:
		return newHealth(api.Degraded, "")
	}
	return newHealth(api.HealthUnknown, "")
}

func disruptionBudget(b *policyv1.PodDisruptionBudget) *api.HealthStatus {
	health := progressingf("Waiting for status")
	for _, c := range b.Status.Conditions {
		health = newHealth(api.Healthy, "PodDisruptionBudget has "+c.Reason)
		if c.Status == metav1.ConditionFalse && c.Reason != policyv1.InsufficientPodsReason {
			return newHealth(api.Degraded, health.Message)
		}
	}
	return health
}

func apiService(r *conditionsView) *api.HealthStatus {
	for _, c := range r.Status.Conditions {
		if c.Type == "Available" {
			return newHealth(healthyOrProgressing(c.Status == "True").Status, c.Reason+": "+c.Message)
		}
	}
	return progressingf("Waiting to be processed")
}

func customResourceDefinition(d *apiextensionsv1.CustomResourceDefinition) *api.HealthStatus {
	if len(d.Status.Conditions) == 0 {
		return progressingf("Status conditions not found")
	}
	health := newHealth(api.Degraded, "CRD is not established")
	for _, c := range d.Status.Conditions {
		isTrue := c.Status == apiextensionsv1.ConditionTrue
		switch {
		case c.Type == apiextensionsv1.Terminating && isTrue:
			return progressingf("CRD is terminating: %s", c.Message)
		case c.Type == apiextensionsv1.NamesAccepted && c.Status == apiextensionsv1.ConditionFalse:
			return newHealth(api.Degraded, "CRD names have not been accepted: "+c.Message)
		case c.Type == apiextensionsv1.NonStructuralSchema && isTrue:
			return newHealth(api.Degraded, "Schema violations found: "+c.Message)
		case c.Type == apiextensionsv1.Established && isTrue:
			health = newHealth(api.Healthy, "CRD is healthy")
		case c.Type == apiextensionsv1.Established && c.Reason == "Installing":
			return progressingf("CRD is being installed")
		}
	}
	return health
}
