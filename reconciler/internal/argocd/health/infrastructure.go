package health

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func healthyOnce(done bool) *api.HealthStatus {
	if done {
		return verdict(api.Healthy, "")
	}
	return verdict(api.Progressing, "")
}

func service(s *corev1.Service) *api.HealthStatus {
	return healthyOnce(s.Spec.Type != corev1.ServiceTypeLoadBalancer || len(s.Status.LoadBalancer.Ingress) > 0)
}

func ingress(i *networkingv1.Ingress) *api.HealthStatus {
	return healthyOnce(len(i.Status.LoadBalancer.Ingress) > 0)
}

func claim(c *corev1.PersistentVolumeClaim) *api.HealthStatus {
	switch c.Status.Phase {
	case corev1.ClaimBound, corev1.ClaimPending:
		return healthyOnce(c.Status.Phase == corev1.ClaimBound)
	case corev1.ClaimLost:
		return verdict(api.Degraded, "")
	}
	return verdict(api.HealthUnknown, "")
}

func disruptionBudget(b *policyv1.PodDisruptionBudget) *api.HealthStatus {
	health := waiting("Waiting for status")
	for _, c := range b.Status.Conditions {
		health = verdict(api.Healthy, "PodDisruptionBudget has "+c.Reason)
		if c.Status == metav1.ConditionFalse && c.Reason != policyv1.InsufficientPodsReason {
			return verdict(api.Degraded, health.Message)
		}
	}
	return health
}

func apiService(r *reported) *api.HealthStatus {
	for _, c := range r.Status.Conditions {
		if c.Type == "Available" {
			return verdict(healthyOnce(c.Status == "True").Status, c.Reason+": "+c.Message)
		}
	}
	return waiting("Waiting to be processed")
}

func definition(d *apiextensionsv1.CustomResourceDefinition) *api.HealthStatus {
	if len(d.Status.Conditions) == 0 {
		return waiting("Status conditions not found")
	}
	health := verdict(api.Degraded, "CRD is not established")
	for _, c := range d.Status.Conditions {
		holds := c.Status == apiextensionsv1.ConditionTrue
		switch {
		case c.Type == apiextensionsv1.Terminating && holds:
			return waiting("CRD is terminating: %s", c.Message)
		case c.Type == apiextensionsv1.NamesAccepted && c.Status == apiextensionsv1.ConditionFalse:
			return verdict(api.Degraded, "CRD names have not been accepted: "+c.Message)
		case c.Type == apiextensionsv1.NonStructuralSchema && holds:
			return verdict(api.Degraded, "Schema violations found: "+c.Message)
		case c.Type == apiextensionsv1.Established && holds:
			health = verdict(api.Healthy, "CRD is healthy")
		case c.Type == apiextensionsv1.Established && c.Reason == "Installing":
			return waiting("CRD is being installed")
		}
	}
	return health
}
