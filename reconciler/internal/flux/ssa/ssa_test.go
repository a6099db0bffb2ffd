package ssa

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestObjectsAreOrderedByStageAndKind(t *testing.T) {
	want := []string{
		"_a_apiextensions.k8s.io_CustomResourceDefinition", "_a__Namespace", "_system__a_rbac.authorization.k8s.io_ClusterRole",
		"_a_storage.k8s.io_StorageClass", "_a_karpenter.k8s.aws_EC2NodeClass",
		"a_b__ConfigMap", "b_a__ConfigMap", "a_a_apps_Deployment", "a_a__Pod", "a_a_apps_DaemonSet", "a_with_underscore_batch_Job",
		"_a_admissionregistration.k8s.io_MutatingWebhookConfiguration", "_a_admissionregistration.k8s.io_ValidatingWebhookConfiguration",
	}
	var refs []apiserver.Ref
	for _, id := range slices.Backward(want) {
		ref, _ := ParseID(id)
		refs = append(refs, ref)
	}
	var got []string
	for _, ref := range slices.SortedFunc(slices.Values(refs), CompareStaged) {
		got = append(got, ID(ref))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNormalize(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	for given, want := range map[string]string{
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: v}, colour: red}":       "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {k: dg==}}",
		"{apiVersion: v1, kind: Secret, data: {k: 'not base64'}, colour: red}":                       "{apiVersion: v1, kind: Secret, data: {k: 'not base64'}, colour: red}",
		"{apiVersion: example.com/v1, kind: Widget, colour: red, status: {ready: true}}":             "{apiVersion: example.com/v1, kind: Widget, colour: red}",
		"{" + crd + ", spec: {conversion: {webhook: {clientConfig: {caBundle: Cg==}}}}, status: {}}": "{" + crd + ", spec: {conversion: {webhook: {clientConfig: {}}}}, status: {}}",
	} {
		if diff := cmp.Diff(parse(t, want), Normalize(parse(t, given))); diff != "" {
			t.Errorf("%s:\n%s", given, diff)
		}
	}
}

func TestIgnoredFieldsKeepTheirLiveValues(t *testing.T) {
	manifest := parse(t, "{kind: Pod, spec: {size: 1, containers: [{name: main, image: old}]}}")
	live := parse(t, `
kind: Pod
metadata:
  managedFields:
  - {manager: updater, operation: Apply, fieldsV1: {f:spec: {f:containers: {'k:{"name":"main"}': {f:image: {}}}}}}
  - {manager: scaler, operation: Update, fieldsV1: {f:spec: {f:size: {}}}}
spec: {size: 3, containers: [{name: main, image: new}]}`)
	got, err := keepIgnored(manifest, live, manifest, []string{"/spec/size", "/spec/containers/0/image", "/spec/absent"}, "flux")
	if diff := cmp.Diff(parse(t, "{kind: Pod, spec: {size: 3, containers: [{name: main}]}}"), got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestAManifestSurvivesBeingStored(t *testing.T) {
	want := Manifest{File: "a.yaml", Line: 3}.With(parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {priority: 9007199254740993}}"))
	text, _ := json.Marshal(want)
	var got Manifest
	err := json.Unmarshal(text, &got)
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Manifest{})); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
