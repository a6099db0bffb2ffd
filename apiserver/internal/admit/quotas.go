package admit

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// quotas refuses a write that would exceed a ResourceQuota. It adds an allowed write to the quota's usage
// immediately, so that a burst of creations cannot get ahead of the controller that recalculates usage.
type quotas struct {
	*admission.Handler
	cluster Cluster
}

func newQuotas(cluster Cluster) quotas {
	return quotas{admission.NewHandler(admission.Create, admission.Update), cluster}
}

func (q quotas) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := a.GetResource().GroupResource()
	if isEvents(resource) || a.GetNamespace() == "" || a.GetKind().GroupKind() == namespaceKind {
		return nil
	}
	var before []corev1.ResourceQuota
	for _, stored := range list[corev1.ResourceQuota](q.cluster, quotaKind, a.GetNamespace()) {
		before = append(before, *stored)
	}
	if len(before) == 0 {
		return nil
	}

	after, err := resourcequota.CheckRequest(before, a, q.evaluator(resource), nil)
	if err != nil || a.IsDryRun() {
		return err
	}
	for i := range after {
		if quota.Equals(before[i].Status.Used, after[i].Status.Used) {
			continue
		}
		if err := q.cluster.UpdateQuotaStatus(&after[i]); err != nil {
			return err
		}
	}
	return nil
}

// isEvents reports whether a resource is Events, which are the only stored objects that no quota counts.
func isEvents(resource schema.GroupResource) bool {
	return resource == corev1.Resource("events") || resource == eventsv1.Resource("events")
}

// evaluator returns the evaluator that measures the quota usage of one object. It needs no lister, because
// listers are only for recalculating usage.
func (q quotas) evaluator(resource schema.GroupResource) quota.Evaluator {
	var alias corev1.ResourceName
	if resource.Group == corev1.GroupName {
		switch name := corev1.ResourceName(resource.Resource); name {
		case corev1.ResourcePods:
			return core.NewPodEvaluator(nil, virtualClock{cluster: q.cluster})
		case corev1.ResourceServices:
			return core.NewServiceEvaluator(nil)
		case corev1.ResourcePersistentVolumeClaims:
			return core.NewPersistentVolumeClaimEvaluator(nil)
		case corev1.ResourceConfigMaps, corev1.ResourceSecrets, corev1.ResourceQuotas, corev1.ResourceReplicationControllers:
			alias = name
		}
	}
	return generic.NewObjectCountEvaluator(resource, nil, alias)
}

// virtualClock gives the pod evaluator the virtual time. The evaluator calls only Now.
type virtualClock struct {
	clock.Clock
	cluster Cluster
}

func (c virtualClock) Now() time.Time { return c.cluster.Now() }
