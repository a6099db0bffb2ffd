package diff

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	admissionv1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	appsv1 "k8s.io/kubernetes/pkg/apis/apps/v1"
	autoscalingv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"
	autoscalingv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	batchv1 "k8s.io/kubernetes/pkg/apis/batch/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	discoveryv1 "k8s.io/kubernetes/pkg/apis/discovery/v1"
	flowcontrolv1 "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	networkingv1 "k8s.io/kubernetes/pkg/apis/networking/v1"
	rbacv1 "k8s.io/kubernetes/pkg/apis/rbac/v1"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	storagev1 "k8s.io/kubernetes/pkg/apis/storage/v1"

	"github.com/gitopsim/gitopsim/internal/builtintype"
)

// defaulter applies the defaults that are compiled into Argo CD. Those are the defaults of Kubernetes' API
// types, without what the API server's registries, admission or CRDs add.
var defaulter = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		admissionv1.RegisterDefaults, appsv1.RegisterDefaults, autoscalingv1.RegisterDefaults, autoscalingv2.RegisterDefaults,
		batchv1.RegisterDefaults, corev1.RegisterDefaults, discoveryv1.RegisterDefaults, flowcontrolv1.RegisterDefaults,
		networkingv1.RegisterDefaults, rbacv1.RegisterDefaults, schedulingv1.RegisterDefaults, storagev1.RegisterDefaults,
	)
	utilruntime.Must(builder.AddToScheme(s))
	return s
})

// defaultBoth applies defaults to the live and the predicted object, unless they are already equal.
func defaultBoth(current, predicted object) (object, object, error) {
	if equal(current, predicted) {
		return current, predicted, nil
	}
	current, err := withDefaults(current)
	if err != nil {
		return nil, nil, err
	}
	predicted, err = withDefaults(predicted)
	return current, predicted, err
}

// withDefaults applies defaults as a patch, so that unknown fields are kept. It returns the object unchanged
// if its kind is not built in, or if it cannot be decoded into its Go type.
func withDefaults(o object) (object, error) {
	typed, isBuiltin := builtintype.New(kindOf(o))
	if !isBuiltin || convertViaJSON(o, typed) != nil {
		return o, nil
	}
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	defaulter().Default(typed)
	after, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil || equal(before, after) {
		return o, err
	}
	patch, err := strategicpatch.CreateTwoWayMergeMapPatch(before, after, typed)
	if err != nil {
		return nil, fmt.Errorf("failed to create two way merge patch: %w", err)
	}
	return strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(o), patch, typed)
}
