package catalog

import (
	"context"

	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/pod"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// fastPodStatusStrategy is Kubernetes' strategy for a pod's status, the most frequent write, with a fast path
// in its validation.
type fastPodStatusStrategy struct {
	rest.RESTUpdateStrategy
	rest.ResetFieldsStrategy
	rest.DeclarativeValidationStrategy
}

func newFastPodStatusStrategy() fastPodStatusStrategy {
	return fastPodStatusStrategy{pod.StatusStrategy, pod.StatusStrategy, pod.StatusStrategy}
}

// ValidateDeclaratively hides the spec from the generated validation rules. The strategy has already reset
// the spec to its old value, so the rules would only copy it twice, find it unchanged, and skip it.
func (r fastPodStatusStrategy) ValidateDeclaratively(
	ctx context.Context, object, old runtime.Object, errs field.ErrorList, kind operation.Type, config rest.DeclarativeValidationConfig,
) field.ErrorList {
	if !shortcuts.Enabled() {
		return r.DeclarativeValidationStrategy.ValidateDeclaratively(ctx, object, old, errs, kind, config)
	}
	after, before := object.(*core.Pod), old.(*core.Pod)
	spec := before.Spec
	after.Spec, before.Spec = core.PodSpec{}, core.PodSpec{}
	defer func() { after.Spec, before.Spec = spec, spec }()
	return r.DeclarativeValidationStrategy.ValidateDeclaratively(ctx, after, before, errs, kind, config)
}
