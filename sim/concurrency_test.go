package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/gitopsim/gitopsim/sim"
)

// register is a ConfigMap's value and its resourceVersion.
type register struct{ value, version string }

// access is a read if it has no value, and otherwise a write, which is conditional if it has a version.
type access register

type answer struct {
	register
	conflict bool
}

func registerModel(first register) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return first },
		Step: func(state, input, output any) (bool, any) {
			now, asked, got := state.(register), input.(access), output.(answer)
			switch stale := asked.version != "" && asked.version != now.version; {
			case asked.value == "":
				return got.register == now, now
			case stale || got.conflict:
				return stale && got.conflict, now
			}
			return got.value == asked.value && number(got.version) > number(now.version), got.register
		},
	}
}

func number(version string) int {
	n, _ := strconv.Atoi(version)
	return n
}

func registerOf(object *corev1.ConfigMap) register {
	return register{object.Data["value"], object.ResourceVersion}
}

func (a access) send(t *testing.T, maps typedcorev1.ConfigMapInterface) answer {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "register", ResourceVersion: a.version}, Data: map[string]string{"value": a.value}}
	var err error
	if a.value == "" {
		object, err = maps.Get(t.Context(), object.Name, metav1.GetOptions{})
	} else {
		object, err = maps.Update(t.Context(), object, metav1.UpdateOptions{})
	}
	if err != nil && !apierrors.IsConflict(err) {
		t.Error(err)
	}
	return answer{registerOf(object), err != nil}
}

// The clock runs, and a sync is in progress, while the clients write.
func TestClientsAreLinearizableAndWatchersMissNothing(t *testing.T) {
	c := startShop(t, sim.Options{Dir: t.TempDir()})
	must(t, c.Cluster.SetSpeed("100x"))
	maps := kubernetes.NewForConfigOrDie(c.RESTConfig()).CoreV1().ConfigMaps("default")
	first, err := maps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "register"}}, metav1.CreateOptions{})
	must(t, err)
	watcher, err := maps.Watch(t.Context(), metav1.ListOptions{ResourceVersion: first.ResourceVersion, FieldSelector: "metadata.name=register"})
	must(t, err)
	defer watcher.Stop()

	var order atomic.Int64
	var clients sync.WaitGroup
	histories := make([][]porcupine.Operation, 6)
	for client := range histories {
		clients.Go(func() {
			seen := registerOf(first)
			for n := range 60 {
				value := fmt.Sprint(client, "-", n)
				asked := []access{{}, {value: value}, {value, seen.version}}[rand.IntN(3)]
				call := order.Add(1)
				got := asked.send(t, maps)
				histories[client] = append(histories[client], porcupine.Operation{ClientId: client, Input: asked, Call: call, Output: got, Return: order.Add(1)})
				if !got.conflict {
					seen = got.register
				}
			}
		})
	}
	clients.Wait()
	history := slices.Concat(histories...)
	if !porcupine.CheckOperations(registerModel(registerOf(first)), history) {
		t.Fatal("the history is not linearizable")
	}

	var writes []register
	for _, operation := range history {
		if got := operation.Output.(answer); operation.Input.(access).value != "" && !got.conflict {
			writes = append(writes, got.register)
		}
	}
	slices.SortFunc(writes, func(a, b register) int { return number(a.version) - number(b.version) })
	for _, want := range writes {
		if got, ok := (<-watcher.ResultChan()).Object.(*corev1.ConfigMap); !ok || registerOf(got) != want {
			t.Fatalf("the watcher saw %v, want %v", got, want)
		}
	}
}
