package content

import (
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestContentIsWhatKubernetesConverts(t *testing.T) {
	if planOf(reflect.TypeFor[*corev1.Pod]()) == nil {
		t.Error("pods do not take the fast path")
	}
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs)
	for range 20 {
		for _, object := range []metav1.Object{&corev1.Pod{}, &corev1.Service{}, &corev1.Secret{}, &appsv1.StatefulSet{}, &batchv1.CronJob{}, &networkingv1.Ingress{}, &rbacv1.ClusterRole{}} {
			filler.Fill(object)
			object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "a", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)}, {Manager: "b"}})
			want := must(runtime.DefaultUnstructuredConverter.ToUnstructured(object))
			if diff := cmp.Diff(want, Of(object).JSON()); diff != "" {
				t.Fatalf("%T (-want +got):\n%s", object, diff)
			}
			checkParts(t, Of(object), Decoded(want))
		}
	}
}

// checkParts requires that a value gives the same answers before and after it is converted.
func checkParts(t *testing.T, got, want Value) {
	if got.Kind() != want.Kind() || got.Len() != want.Len() || want.Kind() == String && got.Text() != want.Text() {
		t.Fatalf("got %v, want %v", got.JSON(), want.JSON())
	}
	for name, wanted := range want.Fields() {
		field, present := got.Field(name)
		if !present {
			t.Fatalf("%v lacks the field %s", got.JSON(), name)
		}
		checkParts(t, field, wanted)
	}
	for i := 0; want.Kind() == List && i < want.Len(); i++ {
		checkParts(t, got.Item(i), want.Item(i))
	}
}
