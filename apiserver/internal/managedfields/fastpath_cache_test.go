package managedfields

import (
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// scramble randomises some parts of a value. It picks from few choices, so that keys and values repeat.
func scramble(r *rand.Rand, v reflect.Value) {
	switch p := v.Addr().Interface().(type) {
	case *metav1.TypeMeta, *[]metav1.ManagedFieldsEntry, *metav1.MicroTime:
	case *metav1.Time:
		*p = oneOf(r, metav1.Time{}, metav1.Unix(1, 0), metav1.Unix(1, 5), metav1.Unix(2, 0))
	case *resource.Quantity:
		*p = resource.MustParse(oneOf(r, "1", "1000m", "2Gi"))
	case *intstr.IntOrString:
		*p = intstr.Parse(oneOf(r, "0", "80", "http"))
	case *runtime.RawExtension:
		p.Raw = []byte(oneOf(r, `{"a":1}`, `{"a":2,"b":[]}`))
	default:
		scrambleByKind(r, v)
	}
}

func scrambleByKind(r *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(oneOf(r, "", "a", "a", "b", "b", "c", "c", "d<e", "f/g", "h.i", "j", "k", `"é`))
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int32, reflect.Int64:
		v.SetInt(oneOf[int64](r, 0, 80, 443))
	case reflect.Struct:
		for i := range v.NumField() {
			if r.IntN(v.NumField()) < 2 || v.Type().Field(i).Name == "Name" {
				scramble(r, v.Field(i))
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if r.IntN(5) == 0 {
			v.SetZero()
		} else {
			scrambleContainer(r, v)
		}
	}
}

func scrambleContainer(r *rand.Rand, v reflect.Value) {
	item := reflect.New(v.Type().Elem()).Elem()
	switch {
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(item.Addr())
		}
		scramble(r, v.Elem())
	case v.IsNil() && v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case v.Kind() == reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		scramble(r, key)
		scramble(r, item)
		v.SetMapIndex(key, item)
	case r.IntN(6) == 0:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case v.Len() > 0 && r.IntN(2) == 0:
		scramble(r, v.Index(r.IntN(v.Len())))
	default:
		scramble(r, item)
		v.Set(reflect.Append(v, item))
	}
}

func TestFieldSetCacheChangesNoResult(t *testing.T) {
	for _, empty := range []Object{
		&corev1.Pod{}, &corev1.Service{}, &corev1.Event{}, &corev1.Secret{}, &corev1.ResourceQuota{}, &discoveryv1.EndpointSlice{},
		&appsv1.Deployment{}, &appsv1.ControllerRevision{}, &autoscalingv2.HorizontalPodAutoscaler{},
	} {
		kinds, _, _ := scheme.Scheme.ObjectKinds(empty)
		t.Run(kinds[0].Kind, func(t *testing.T) {
			kind, err := schemas.Builtin(empty.(interface{ OpenAPIModelName() string }).OpenAPIModelName())
			if err != nil {
				t.Fatal(err)
			}
			plain := Tracker{Kind: kinds[0], Types: schemas.Versions{kinds[0]: func() (typed.ParseableType, error) { return kind, nil }}}
			cached := plain
			cached.Cache = &FieldSetCache{}
			const histories, writes = 20, 25
			handled := 0
			for history := range uint64(histories) {
				// Each history runs twice in a row, so that the second run hits the cache.
				r, w := rand.New(rand.NewPCG(history/2, 0)), Write{Object: empty}
				for second := range int64(writes) {
					w.Manager, w.Now, w.Live, w.Object = oneOf(r, "one", "two"), time.Unix(second, 0), w.Object, w.Object.DeepCopyObject().(Object)
					scramble(r, reflect.ValueOf(w.Object).Elem())
					want, wantErr := plain.updateFast(w)
					got, err := cached.updateFast(w)
					if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
						t.Fatalf("errors %v and %v, for\n%s\nowners differ:\n%s", wantErr, err, cmp.Diff(w.Live, w.Object), diff)
					}
					if _, ok := cached.assignOwnershipCached(w, kind, -1); ok {
						handled++
					}
					w.LiveEntries = want
				}
			}
			if handled < histories*writes/4 {
				t.Errorf("only %d of %d writes could be compared by a typedDiff", handled, histories*writes)
			}
		})
	}
}

func TestFieldSetCacheIsSharedByPodsWithDifferentIPs(t *testing.T) {
	pods := corev1.SchemeGroupVersion.WithKind("Pod")
	types := schemas.Versions{pods: sync.OnceValues(func() (typed.ParseableType, error) { return schemas.Builtin(corev1.Pod{}.OpenAPIModelName()) })}
	plain, cached := Tracker{Kind: pods, Types: types}, Tracker{Kind: pods, Types: types, Cache: &FieldSetCache{}}
	write := func(addresses ...string) {
		pod := &corev1.Pod{}
		for _, ip := range addresses {
			pod.Status.PodIPs = append(pod.Status.PodIPs, corev1.PodIP{IP: ip})
		}
		running := pod.DeepCopy()
		running.Status.Phase = corev1.PodRunning
		w := Write{Object: &corev1.Pod{}}
		for i, next := range []Object{pod, running, &corev1.Pod{}} {
			w.Manager, w.Live, w.Object = []string{"one", "two", "one"}[i], w.Object, next
			want := plain.Update(w, nil)
			if diff := cmp.Diff(want, cached.Update(w, nil)); diff != "" {
				t.Errorf("write %d of %v: %s", i, addresses, diff)
			}
			w.LiveEntries = want
		}
	}
	write("a<b")
	write("10.0.0.1", "10.0.0.2")
	write("10.0.0.2", "10.0.0.1")
	write("10.0.0.1")
	before := len(cached.Cache.results)
	write("10.0.0.10")
	write("fd00::1")
	if len(cached.Cache.results) != before {
		t.Error("a pod with a different IP added its own cache entry")
	}
}
