package managedfields

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

// editedPod returns a copy of a pod with one part randomised.
func editedPod(t *rapid.T, pod *corev1.Pod) *corev1.Pod {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	words := rapid.SliceOfNDistinct(word, 0, 3, rapid.ID).Draw(t, "words")
	pod = pod.DeepCopy()
	switch rapid.IntRange(0, 4).Draw(t, "part") {
	case 0:
		pod.Labels = maps.Clone(rapid.MapOf(word, word).Draw(t, "labels"))
	case 1:
		pod.Finalizers = words
	case 2:
		pod.Spec.NodeSelector = rapid.MapOf(word, word).Draw(t, "selector")
	case 3:
		pod.Spec.Containers = nil
		for _, name := range words {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Image: word.Draw(t, "image")})
		}
	case 4:
		pod.Status.Conditions = nil
		for _, name := range words {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodConditionType(name), Reason: word.Draw(t, "reason")})
		}
	}
	return pod
}

func TestFastUpdatesAgreeWithKubernetesFieldManager(t *testing.T) {
	kind := corev1.SchemeGroupVersion.WithKind("Pod")
	podType, err := schemas.Builtin(corev1.Pod{}.OpenAPIModelName())
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		convert := func(pod *corev1.Pod) Object { return pod }
		if rapid.Bool().Draw(t, "unstructured") {
			convert = func(pod *corev1.Pod) Object {
				content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
				return &unstructured.Unstructured{Object: content}
			}
		}
		live := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
		var entries Entries
		for second := range int64(12) {
			tracker := Tracker{
				Kind: kind, Hub: kind.GroupVersion(), Scheme: scheme.Scheme, Subresource: rapid.SampledFrom([]string{"", "status"}).Draw(t, "subresource"),
				Types: schemas.Versions{kind: func() (typed.ParseableType, error) { return podType, nil }},
			}
			if tracker.Subresource != "" {
				tracker.Ignored = fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{"v1": fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))})
			}
			next := editedPod(t, live)
			w := Write{Manager: rapid.SampledFrom([]string{"one", "two"}).Draw(t, "manager"), Now: time.Unix(second, 0), Live: convert(live), Object: convert(next), LiveEntries: entries}
			want, err := tracker.updateWithFieldManager(w, nil)
			if err != nil {
				t.Fatal(err)
			}
			got, err := tracker.updateFast(w)
			if err != nil || !Same(got, want) {
				t.Fatalf("got %v, %v\nwant %v", got, err, want)
			}
			for i := range got {
				if !sameOwner(got[i], want[i]) || !got[i].Time.Equal(want[i].Time) {
					t.Fatalf("got %v\nwant %v", got, want)
				}
			}
			live, entries = next, got
		}
	})
}
