package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const workloadGenerationAnnotation = "rollout.argoproj.io/workload-generation"

var podTemplateKind = schema.GroupKind{Kind: "PodTemplate"}

func (r *workloadRef) in(namespace string) apiserver.Ref {
	return apiserver.RefIn(schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind(), namespace, r.Name)
}

// resolveWorkload takes the template, and the selector if the Rollout has none, from spec.workloadRef.
func (u *update) resolveWorkload() error {
	if u.Status.WorkloadObservedGeneration = ""; u.Spec.WorkloadRef == nil {
		return nil
	}
	if len(u.Spec.Template.Spec.Containers) > 0 {
		return invalidSpecError{field.InternalError(specPath.Child("template"), errors.New("template must be empty for workload reference rollout"))}
	}
	ref := u.Spec.WorkloadRef.in(u.object.GetNamespace())
	workload := u.env.API.Get(ref)
	switch w := workload.(type) {
	case *appsv1.Deployment:
		u.Spec.Template, u.Spec.Selector = w.Spec.Template, cmp.Or(u.Spec.Selector, w.Spec.Selector)
	case *appsv1.ReplicaSet:
		u.Spec.Template, u.Spec.Selector = w.Spec.Template, cmp.Or(u.Spec.Selector, w.Spec.Selector)
	case *corev1.PodTemplate:
		u.Spec.Template = w.Template
	case nil:
		return invalidSpecError{field.NotFound(specPath.Child("workloadRef"), ref.String())}
	default:
		return invalidSpecError{fmt.Errorf("workload of type %s/%s is not supported", ref.Group, ref.Kind)}
	}
	u.Status.WorkloadObservedGeneration = strconv.FormatInt(workload.GetGeneration(), 10)
	return u.annotate(workloadGenerationAnnotation, u.Status.WorkloadObservedGeneration)
}

// scaleDownWorkload takes the pods from the Deployment that a healthy Rollout replaces, if the Rollout asks for that.
func (u *update) scaleDownWorkload() error {
	ref := u.Spec.WorkloadRef
	if ref == nil || ref.ScaleDown != "onsuccess" && ref.ScaleDown != "progressively" || revisionOf(u.current()) != 1 {
		return nil
	}
	deployment := kube.Get[*appsv1.Deployment](u.env, ref.in(u.object.GetNamespace()))
	if deployment == nil || *deployment.Spec.Replicas == 0 {
		return nil
	}
	return u.env.API.SetScale(apiserver.RefTo(deployment), 0)
}
