package apiserver

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

const gadgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: &part
            type: object
            properties:
              text: {type: string}
              size: {type: integer, format: int64}
              at: {type: string, format: date-time}
              mode: {type: string, enum: [a, b]}
              short: {type: string, maxLength: 1, pattern: "[aé]"}
              few: {type: array, maxItems: 2, items: {type: integer, minimum: 1}}
              ruled: {type: string, x-kubernetes-validations: [{rule: "self != 'b'"}]}
              list: {type: array, items: {type: string}}
              set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              labels: {type: object, additionalProperties: {type: string}}
              whole: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              needy: {type: object, required: [a], properties: {a: {type: string}, b: {type: string}}}
              filled: {type: object, properties: {a: {type: string, default: b}}}
              open: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: *part`

const smallGadget = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: small, namespace: default}, spec: {text: a}}`

// The second server updates without shortcuts.
func TestFastUpdateMatchesTheOrdinaryPath(t *testing.T) {
	withStatus := strings.Replace(gadgetCRD, "storage: true", "storage: true\n    subresources: {status: {}}", 1)
	t.Run("no subresource", func(t *testing.T) { compareUpdates(t, gadgetCRD, "{text: a}", Client.Update) })
	t.Run("beside the status", func(t *testing.T) { compareUpdates(t, withStatus, "{text: a}", Client.Update) })
	t.Run("status", func(t *testing.T) { compareUpdates(t, withStatus, "{text: a}", Client.UpdateStatus) })
	t.Run("status beside a CEL rule", func(t *testing.T) { compareUpdates(t, withStatus, "{ruled: a}", Client.UpdateStatus) })
}

func compareUpdates(t *testing.T, crd, spec string, update func(Client, Object) (Object, error)) {
	fast, slow := newTestServer(t), newTestServer(t)
	fast.create(crd)
	slow.create(crd)
	rng, fastWrites := rand.New(rand.NewPCG(1, 2)), 0
	for n := range 60 {
		manifest := fmt.Sprintf("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g%d, namespace: default}, spec: %s}", n, spec)
		ref := RefTo(fast.create(manifest))
		slow.create(manifest)
		for range 30 {
			edit, manager, wait := randomEdit(rng), pick(rng, "test", "first", "second"), time.Duration(rng.IntN(2))*time.Second
			write := func(b *testServer) (Object, string) {
				b.clock = b.clock.Add(wait)
				object := b.Get(ref).(*unstructured.Unstructured).DeepCopy()
				edit(object.Object)
				stored, err := update(b.Client(manager), object)
				return stored, fmt.Sprint(err)
			}
			got, gotError := write(fast)
			restore := shortcuts.Disable()
			want, wantError := write(slow)
			restore()
			fast.equal(gotError, wantError)
			if fast.equal(got, want); t.Failed() {
				t.FailNow()
			}
			if got != nil && got == fast.schemaChecked[ref].Object {
				fastWrites++
			}
		}
	}
	if fastWrites < 200 || len(slow.schemaChecked) > 0 {
		t.Errorf("%d writes took the fast path, want at least 200; %d objects took it without shortcuts", fastWrites, len(slow.schemaChecked))
	}
}

// randomEdit returns an edit that sets or removes one field. Most of the values are valid for their field.
func randomEdit(rng *rand.Rand) func(map[string]any) {
	type object = map[string]any
	suitable := map[string][]any{
		"text": {"a", "b"}, "size": {int64(1), int64(2), 2.0, 2.5}, "mode": {"a", "b", "c"}, "short": {"a", "aa", "b", "é"},
		"few": {[]any{int64(1)}, []any{int64(1), int64(0)}, []any{int64(1), int64(2)}, []any{int64(1), int64(2), int64(3)}}, "ruled": {"a", "b"},
		"at":   {"2026-01-01T12:00:00Z", "2026-01-01T12:00:00+01:00", "2026-01-01T1:00:00Z", "2026-02-30T12:00:00Z"},
		"list": {[]any{}, []any{"a"}, []any{"a", "a"}, []any{nil}}, "set": {[]any{"a"}, []any{"a", "a"}},
		"labels": {object{}, object{"a": "a"}, object{"a": "b", "b": "b"}}, "whole": {object{}, object{"a": "a"}, object{"a": "a", "b": "b"}},
		"needy": {object{"a": "a"}, object{"b": "b"}, object{"a": "a", "c": "c"}}, "filled": {object{}, object{"a": "a"}},
		"open":    {object{}, object{"a": "a"}, object{"a": []any{}}, object{"a": object{}}, object{"a": object{"b": true}}, object{"a": nil}},
		"unknown": {"a"},
	}
	name := pick(rng, "text", "text", "size", "mode", "at", "list", "labels", "labels", "whole", "needy", "open", "open", "few", pick(rng, "short", "set", "filled", "ruled", "unknown"))
	path, value := []string{pick(rng, "spec", "status"), name}, pick(rng, suitable[name]...)
	switch rng.IntN(20) {
	case 0:
		value = pick[any](rng, nil, true, "a", object{})
	case 1:
		path, value = []string{"metadata", "labels", "colour"}, pick(rng, "red", "not a label")
	case 2, 3, 4:
		removed := path[:1+rng.IntN(2)]
		return func(content object) { unstructured.RemoveNestedField(content, removed...) }
	}
	return func(content object) {
		_ = unstructured.SetNestedField(content, runtime.DeepCopyJSONValue(value), path...)
	}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func TestShortcutsChangeNoStoredObject(t *testing.T) {
	run := func() *testServer {
		b := newTestServer(t)
		for _, manifest := range []string{widgetCRD, blueWidget, gadgetCRD, smallGadget, webDeployment, webPod} {
			b.create(manifest)
		}
		gadget, pod := RefTo(b.parse(smallGadget)), RefTo(b.parse(webPod))
		b.check(b.client.Bind(pod, "node-1"))
		for i, text := range []string{"first", "second", "second"} {
			b.clock = b.clock.Add(time.Second)
			b.must(b.setStatusText(gadget, text))
			b.check(b.Client("hpa").SetScale(RefTo(b.parse(webDeployment)), int32(i)))
			b.check(b.Client("hpa").SetScale(RefTo(b.parse(blueWidget)), int32(i)))
			running := b.Get(pod).(*corev1.Pod).DeepCopy()
			running.Status.Message, running.Status.PodIPs = text, []corev1.PodIP{{IP: "10.244.0.1"}}
			b.must(b.Client("kubelet").UpdateStatus(running))
		}
		b.check(b.client.Delete(pod, metav1.DeleteOptions{}))
		return b
	}
	fast := run()
	defer shortcuts.Disable()()
	slow := run()
	slow.equal([]int{len(fast.schemaChecked), len(slow.schemaChecked)}, []int{1, 0})
	slow.equal(len(fast.changes), len(slow.changes))
	for i := range min(len(fast.changes), len(slow.changes)) {
		slow.equal(fast.changes[i].New, slow.changes[i].New)
	}
}
