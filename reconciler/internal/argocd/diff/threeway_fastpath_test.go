package diff

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// The fast path must never report an object as unchanged if the real patch would change it.
func TestNeedsNoPatchAgreesWithThePatch(t *testing.T) {
	const pod = "template: {spec: {"
	families := [][]string{
		{"", "replicas: 1", "replicas: 2", "replicas: null", "strategy: {}", "strategy: null", "strategy: {type: Recreate}", "strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}"},
		{
			pod + "}}", pod + "containers: []}}", pod + "containers: [{name: a}]}}", pod + "containers: [{name: a, args: [x]}]}}",
			pod + "containers: [{name: a}, {name: b}]}}", pod + "containers: [{name: b}, {name: a}]}}",
			pod + "containers: [{name: a}, {name: a, image: x}]}}", pod + "containers: [{name: a, image: z}, {name: a, image: x}]}}",
		},
		{
			pod + "volumes: [{name: a}]}}", pod + "volumes: [{name: a, secret: {}}]}}", pod + "volumes: [{name: a, secret: {defaultMode: 420}}]}}",
			pod + "volumes: [{name: a, secret: {}, emptyDir: {}}]}}", pod + "tolerations: [{key: a}]}}", pod + "tolerations: [{key: a, effect: NoSchedule}]}}",
		},
		{
			"template: {metadata: {finalizers: [a]}}", "template: {metadata: {finalizers: [a, b]}}", "template: {metadata: {finalizers: [b, a]}}",
			"template: {metadata: {labels: {a: x}}}", "template: {metadata: {labels: {a: x, b: x}}}", "template: {metadata: {}}",
		},
	}
	fields, err := strategicpatch.NewPatchMetaFromStruct(&appsv1.Deployment{})
	if err != nil {
		t.Fatal(err)
	}
	var shortcuts int
	for _, family := range families {
		n := len(family)
		for i := range n * n * n {
			was, want, have := family[i%n], family[i/n%n], family[i/n/n]
			original, desired, live := parse[object](t, deployment(was)), parse[object](t, deployment(want)), parse[object](t, deployment(have))
			if !needsNoPatch(original, desired, live, fields) {
				continue
			}
			shortcuts++
			texts, _ := marshalAll(original, desired, live)
			patched, err := strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], fields, true)
			if err == nil {
				patched, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(texts[2], patched, fields)
			}
			var predicted object
			if err != nil || kubejson.Unmarshal(patched, &predicted) != nil || !equal(predicted, live) {
				t.Errorf("from {%s} to {%s} over {%s} gives %s, %v", was, want, have, patched, err)
			}
		}
	}
	if shortcuts < 50 {
		t.Errorf("the shortcut was taken only %d times", shortcuts)
	}
}
