package apiserver

import (
	"fmt"
	"hash/fnv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/store"
)

// testStart is far from the present, so that a time from the wall clock stands out.
var testStart = time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)

// testServer is a Server with a minimal Host.
type testServer struct {
	*Server
	t       testing.TB
	store   *store.Store
	client  Client
	changes []Change

	mu        sync.Mutex
	clock     time.Time
	randCalls int
}

func newTestServer(t testing.TB, configure ...func(*Config)) *testServer {
	b := &testServer{t: t, store: store.New(), clock: testStart}
	config := Config{Store: b.store, Name: "test", Host: b, OnChange: func(c Change) { b.changes = append(b.changes, c) }}
	for _, change := range configure {
		change(&config)
	}
	b.Server = New(config)
	b.client = b.Client("test")
	b.check(b.Do(func() {
		b.check(b.Bootstrap())
		b.create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}")
	}))
	return b
}

func (b *testServer) Now() time.Time               { return b.clock }
func (b *testServer) TimeAt(*store.View) time.Time { return b.clock }
func (b *testServer) Unlocked(work func())         { work() }

func (b *testServer) Rand(purpose, subject string) uint64 {
	b.randCalls++
	sum := fnv.New64()
	fmt.Fprint(sum, purpose, subject, b.randCalls)
	return sum.Sum64()
}

func (b *testServer) Do(work func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	work()
	b.store.Seal()
	return b.store.Flush()
}

func (b *testServer) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *testServer) must(object Object, err error) Object {
	b.t.Helper()
	b.check(err)
	return object
}

func (b *testServer) parse(manifest string) *unstructured.Unstructured {
	b.t.Helper()
	object := &unstructured.Unstructured{}
	b.check(yaml.Unmarshal([]byte(manifest), &object.Object))
	return object
}

func (b *testServer) create(manifest string) Object {
	b.t.Helper()
	return b.must(b.client.Create(b.parse(manifest)))
}

func (b *testServer) equal(got, want any) {
	b.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.t.Errorf("(-want +got):\n%s", diff)
	}
}

func (b *testServer) refused(err error, text string) {
	b.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		b.t.Errorf("got error %v, want one with %q", err, text)
	}
}

const (
	webDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1"}]}`

	webPod = `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default, labels: {app: web}}, spec: {containers: [{name: main, image: "web:1"}]}}`

	widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: "self.size < 10", message: too big}]
            properties: {size: {type: integer, default: 1}, colour: {type: string}, shape: {type: string}}
          status: {type: object, properties: {size: {type: integer}}}
  - {name: v1beta1, served: true, storage: false, schema: *schema}`

	blueWidget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: blue, namespace: default}, spec: {colour: blue}}`
)
