package quotas

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// evaluators returns Kubernetes' own usage evaluators for the kinds that a quota limits.
func evaluators(env *kube.Env, hard corev1.ResourceList) []quota.Evaluator {
	all := []quota.Evaluator{
		core.NewPodEvaluator(listerOf(env, kube.Pod), virtualClock{env: env}),
		core.NewServiceEvaluator(listerOf(env, kube.Service)),
		core.NewPersistentVolumeClaimEvaluator(listerOf(env, kube.PersistentVolumeClaim)),
	}
	for _, resource := range env.API.Resources() {
		kind, served := resource.Kind.GroupKind(), resource.Kind.GroupVersion().WithResource(resource.Plural)
		var alias corev1.ResourceName
		switch kind {
		case kube.Pod, kube.Service, kube.PersistentVolumeClaim, kube.Event:
			continue
		case kube.ConfigMap, kube.Secret, kube.ResourceQuota, kube.ReplicationController:
			alias = corev1.ResourceName(resource.Plural)
		}
		if _, counted := hard[generic.ObjectCountQuotaResourceNameFor(served.GroupResource())]; resource.Namespaced && (counted || alias != "") {
			list := generic.ListResourceUsingListerFunc(listerOf(env, kind), served)
			all = append(all, generic.NewObjectCountEvaluator(served.GroupResource(), list, alias))
		}
	}
	return all
}

func listerOf(env *kube.Env, kind schema.GroupKind) quota.ListerForResourceFunc {
	return func(schema.GroupVersionResource) (cache.GenericLister, error) {
		return lister{env: env, kind: kind}, nil
	}
}

// lister lists the objects of one namespace. The evaluators call no other method of a GenericLister.
type lister struct {
	cache.GenericLister
	env       *kube.Env
	kind      schema.GroupKind
	namespace string
}

func (l lister) ByNamespace(namespace string) cache.GenericNamespaceLister {
	l.namespace = namespace
	return l
}

func (l lister) List(selector labels.Selector) ([]runtime.Object, error) {
	var objects []runtime.Object
	for _, object := range l.env.API.Select(l.kind, l.namespace, selector) {
		objects = append(objects, object)
	}
	return objects, nil
}

// virtualClock gives the pod evaluator the virtual time. The evaluator calls only Now.
type virtualClock struct {
	clock.Clock
	env *kube.Env
}

func (c virtualClock) Now() time.Time { return c.env.Now() }
