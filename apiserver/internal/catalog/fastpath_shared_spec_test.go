package catalog

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

func TestVersionsShareASpecOnlyWhileItIsTheSame(t *testing.T) {
	pods := Builtin().ByType(&corev1.Pod{})
	store := func(pod *corev1.Pod, previous Object) *corev1.Pod {
		internal, err := pods.ToInternal(pod.DeepCopy())
		if err != nil {
			t.Fatal(err)
		}
		stored, err := pods.ToStored(internal, previous, "")
		if err != nil {
			t.Fatal(err)
		}
		return stored.(*corev1.Pod)
	}
	first := store(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web:1"}}}}, nil)
	for image, wantShared := range map[string]bool{"web:1": true, "web:2": false} {
		next := first.DeepCopy()
		next.Spec.Containers[0].Image = image
		next.Status.StartTime = &metav1.Time{Time: time.Unix(1, 500)}
		got := store(next, first)
		if diff := cmp.Diff(store(next, nil), got); diff != "" {
			t.Errorf("%s: %s", image, diff)
		}
		if shared := &got.Spec.Containers[0] == &first.Spec.Containers[0]; shared != wantShared {
			t.Errorf("%s: shared is %t", image, shared)
		}
	}
}

func TestNoStatusStrategyLetsTheSpecChange(t *testing.T) {
	for _, r := range Builtin().All {
		strategy := r.Subresources["status"]
		if strategy == nil {
			continue
		}
		old, err := r.ToInternal(r.Empty())
		if err != nil {
			t.Fatal(err)
		}
		object := old.DeepCopyObject().(Object)
		randfill.NewWithSeed(1).NilChance(0).MaxDepth(3).Fill(specOf(object).Addr().Interface())
		strategy.PrepareForUpdate(t.Context(), object, old)
		if !reflect.DeepEqual(specOf(object).Interface(), specOf(old).Interface()) {
			t.Errorf("a write of the status of a %s changed its spec", r.Kind)
		}
	}
}
