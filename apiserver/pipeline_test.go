package apiserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/store"
)

func mergePatch(data string) Patch { return Patch{Type: types.MergePatchType, Data: []byte(data)} }
func applyPatch(data string) Patch { return Patch{Type: types.ApplyYAMLPatchType, Data: []byte(data)} }

func managers(object Object) []string {
	var names []string
	for _, entry := range object.GetManagedFields() {
		names = append(names, fmt.Sprintf("%s %s/%s +%s", entry.Operation, entry.Manager, entry.Subresource, entry.Time.Sub(testStart)))
	}
	return names
}

func TestWritesAreDefaultedOwnedAndVersioned(t *testing.T) {
	b := newTestServer(t)
	web := b.create(webDeployment).(*appsv1.Deployment)
	b.equal(web.Spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	b.equal(web.CreationTimestamp.UTC(), testStart)

	b.clock = b.clock.Add(1500 * time.Millisecond)
	if b.must(b.client.Update(web)) != Object(web) {
		t.Error("a write that changed nothing was stored")
	}
	b.check(b.Client("hpa").SetScale(RefTo(web), 5))
	_, err := b.client.Update(web)
	b.refused(err, "the object has been modified")

	next := b.Get(RefTo(web)).(*appsv1.Deployment).DeepCopy()
	next.Spec.Replicas, next.Status.Replicas = ptr.To[int32](9), 5
	next.Status.Conditions = []appsv1.DeploymentCondition{{Type: "Available", LastUpdateTime: metav1.NewTime(b.clock)}}
	web = b.must(b.Client("controller").UpdateStatus(next)).(*appsv1.Deployment)
	b.equal([]int64{int64(*web.Spec.Replicas), int64(web.Status.Replicas), web.Generation}, []int64{5, 5, 2})
	b.equal(web.Status.Conditions[0].LastUpdateTime.UTC(), testStart.Add(time.Second))
	b.equal(managers(web), []string{"Update test/ +0s", "Update controller/status +1s", "Update hpa/scale +1s"})

	_, err = b.client.Patch(RefTo(web), applyPatch(webDeployment))
	b.refused(err, `conflict with "hpa" with subresource "scale" using apps/v1: .spec.replicas`)
	forced := applyPatch(webDeployment)
	forced.Force = true
	b.equal(managers(b.must(b.client.Patch(RefTo(web), forced))), []string{"Apply test/ +1s", "Update test/ +0s", "Update controller/status +1s"})
}

func TestValidationErrorsAreDeterministic(t *testing.T) {
	b := newTestServer(t)
	b.create(widgetCRD)
	for manifest, want := range map[string]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: default}, data: {"c c": "", "a a": "", "b b": ""}}`: "is invalid: [data[a a]",
		`{apiVersion: v1, kind: Secret, metadata: {name: x, namespace: default, labels: {"c c": "", "a a": "", "b b": ""}}}`:  `[metadata.labels: Invalid value: "a a"`,
		`{apiVersion: example.com/v1, kind: Widget, metadata: {name: x, namespace: default}, spec: {shape: 1, colour: 2}}`:    "is invalid: [spec.colour",
		`{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: x, namespace: default}}`:                            `no matches for kind "Ingress" in version "extensions/v1beta1"`,
	} {
		for range 20 {
			_, err := b.client.Create(b.parse(manifest))
			b.refused(err, want)
		}
	}
	for range 20 {
		_, err := b.client.Patch(Ref{Kind: "Pod", Namespace: "default", Name: "x"}, applyPatch(`{apiVersion: v1, kind: Pod, spec: {containers: [{name: x, c: 1, a: 1, b: 1}]}}`))
		b.refused(err, "].a: field not declared in schema")
	}
}

func TestNothingStoredHasTheWallClocksTime(t *testing.T) {
	b := newTestServer(t)
	b.create(widgetCRD)
	b.create(strings.Replace(webPod, "spec: {", "spec: {schedulingGates: [{name: wait}], ", 1))
	b.create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}`)
	b.create(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}`)
	b.must(b.client.Patch(RefTo(b.parse(blueWidget)), applyPatch(blueWidget)))
	for _, change := range b.changes {
		data, err := json.Marshal(change.New)
		b.check(err)
		if strings.Contains(string(data), time.Now().UTC().Format("2006-01-02T")) {
			t.Errorf("%s: %s", change.Ref, data)
		}
	}
}

func TestStoredObjectsSurviveBeingSaved(t *testing.T) {
	b := newTestServer(t)
	for _, manifest := range []string{widgetCRD, blueWidget, webDeployment, webPod} {
		object := b.create(manifest)
		object = b.Get(RefTo(object))
		data, err := json.Marshal(object)
		if own, ok := object.(store.Marshaler); ok {
			data, err = own.Marshal()
		}
		b.check(err)
		read, tags, err := Decoder(nil)(b.key(RefTo(object)), data)
		b.check(err)
		b.equal(tags, tagsOf("test", nil, object))
		if !catalog.Equal(read.(Object), object) {
			t.Errorf("%s changed", RefTo(object))
		}
	}
}

func TestPodsAreDeletedGracefully(t *testing.T) {
	b := newTestServer(t)
	ref := RefTo(b.create(webPod))
	b.check(b.client.Bind(ref, "node-1"))
	b.refused(b.client.Bind(ref, "node-2"), `already assigned to node "node-1"`)
	b.check(b.client.Delete(ref, metav1.DeleteOptions{}))
	b.equal(b.Get(ref).GetDeletionTimestamp().Sub(testStart), 30*time.Second)
	b.check(b.client.Delete(ref, *metav1.NewDeleteOptions(5)))
	b.equal(b.Get(ref).GetDeletionTimestamp().Sub(testStart), 5*time.Second)
	b.check(b.client.Delete(ref, *metav1.NewDeleteOptions(0)))
	b.equal(b.Get(ref), nil)
}

func TestFinalizersDelayDeletion(t *testing.T) {
	b := newTestServer(t)
	ref := RefTo(b.create(webDeployment))
	b.check(b.client.Delete(ref, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)}))
	b.equal(b.Get(ref).GetFinalizers(), []string{"foregroundDeletion"})
	b.must(b.client.Patch(ref, mergePatch(`{"metadata":{"finalizers":null}}`)))
	b.equal(b.Get(ref), nil)

	ref = RefTo(b.create(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`))
	b.check(b.client.Delete(ref, metav1.DeleteOptions{}))
	b.equal(b.namespace("shop").Status.Phase, corev1.NamespaceTerminating)
	b.check(b.client.Finalize("shop"))
	b.equal(b.Get(ref), nil)
}

func TestCustomResources(t *testing.T) {
	b := newTestServer(t)
	compiled := RefTo(b.create(widgetCRD))
	resource, _ := b.Resolve("wd")
	b.equal(resource.Kind.String(), "example.com/v1, Kind=Widget")

	manifest := b.parse(`{apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: blue, namespace: default, finalizers: [example.com/hold]}, spec: {taste: sweet}}`)
	b.equal(b.UnknownFields(manifest), []string{"spec.taste"})
	widget := b.must(b.client.Create(manifest)).(*unstructured.Unstructured)
	b.equal(widget.GetAPIVersion(), "example.com/v1")
	b.equal(widget.Object["spec"], map[string]any{"size": int64(1)})
	if b.must(b.client.Update(widget)) != Object(widget) {
		t.Error("a write that changed nothing was stored")
	}
	b.refused(b.client.SetScale(RefTo(widget), 10), "too big")
	b.check(b.client.SetScale(RefTo(widget), 3))
	b.equal(b.Get(RefTo(widget)).GetGeneration(), int64(2))

	b.check(b.client.Delete(compiled, metav1.DeleteOptions{}))
	_, err := b.client.Create(b.parse(strings.Replace(blueWidget, "name: blue", "name: red", 1)))
	b.refused(err, "custom resource definition is terminating")
	b.must(b.client.Patch(RefTo(widget), mergePatch(`{"metadata":{"finalizers":null}}`)))
	b.equal(b.Get(compiled), nil)
}

func TestVersionsShareOneObject(t *testing.T) {
	b := newTestServer(t)
	hpa := b.create(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: default},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage: 60}}`)
	b.equal(*hpa.(*autoscalingv2.HorizontalPodAutoscaler).Spec.Metrics[0].Resource.Target.AverageUtilization, int32(60))
	hpa = b.must(b.Client("other").Patch(RefTo(hpa), mergePatch(`{"spec":{"maxReplicas":4}}`)))
	b.equal(managers(hpa), []string{"Update other/ +0s", "Update test/ +0s"})
	old, err := b.Unstructured(hpa, "autoscaling/v1")
	b.check(err)
	b.equal(old.Object["spec"].(map[string]any)["targetCPUUtilizationPercentage"], int64(60))
}

func TestServicesKeepTheirAllocatedIPsAndPorts(t *testing.T) {
	b := newTestServer(t)
	manifest := `{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: default}, spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}}`
	service := b.create(fmt.Sprintf(manifest, "a", 0)).(*corev1.Service)
	replaced := b.must(b.client.Update(b.parse(fmt.Sprintf(manifest, "a", 0)))).(*corev1.Service)
	b.equal(replaced.Spec, service.Spec)

	rival := b.parse(fmt.Sprintf(manifest, "b", service.Spec.Ports[0].NodePort))
	_, err := b.client.Create(rival)
	b.refused(err, "provided port is already allocated")
	b.check(b.client.Delete(RefTo(service), metav1.DeleteOptions{}))
	b.must(b.client.Create(rival))
}

func TestAFullClusterRefusesAllButEvents(t *testing.T) {
	b := newTestServer(t)
	b.config.MaxObjects = b.count(false)
	_, err := b.client.Create(b.parse(webPod))
	b.refused(err, "has reached its limit of")
	b.create(`{apiVersion: v1, kind: Event, metadata: {name: full, namespace: default}, involvedObject: {namespace: default}}`)
}

func TestEveryKindHasAnOwnershipSchema(t *testing.T) {
	for _, resource := range catalog.Builtin().All {
		if _, err := resource.Types.ObjectToTyped(resource.Empty()); err != nil {
			t.Errorf("%s: %v", resource.Kind, err)
		}
	}
}

func BenchmarkPodLife(tb *testing.B) {
	b := newTestServer(tb)
	template := b.create(webPod).(*corev1.Pod)
	for tb.Loop() {
		b.changes = nil
		pod := b.must(b.client.Create(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "web-", Namespace: "default", Labels: template.Labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web:1"}}},
		}))
		b.check(b.client.Bind(RefTo(pod), "node-1"))
		running := b.Get(RefTo(pod)).(*corev1.Pod).DeepCopy()
		running.Status.Phase, running.Status.PodIP = corev1.PodRunning, "10.244.0.1"
		running.Status.Conditions = append(running.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
		running.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", Ready: true}}
		b.must(b.Client("kubelet").UpdateStatus(running))
		b.check(b.client.Delete(RefTo(pod), *metav1.NewDeleteOptions(0)))
	}
}

func TestResourcesAreFoundByAnyName(t *testing.T) {
	b := newTestServer(t)
	for name, want := range map[string]string{
		"deploy": "apps/v1", "Deployment.v1.apps": "apps/v1", "ingresses.networking": "networking.k8s.io/v1", "pods.v1.": "v1", "events": "v1",
		"hpa": "autoscaling/v2", "hpa.v1.autoscaling": "autoscaling/v1", "events.events.k8s.io": "events.k8s.io/v1", "deploy.batch": "",
	} {
		resource, _ := b.Resolve(name)
		b.equal(resource.Kind.GroupVersion().String(), want)
	}
}

func TestPatchesCannotExceedTheDepthLimit(t *testing.T) {
	b := newTestServer(t)
	nest := strings.Repeat(`,{"op":"copy","from":"/odd","path":"/odd/odd"}`, 300)
	patch := Patch{Type: types.JSONPatchType, Data: []byte(`[{"op":"add","path":"/odd","value":{}}` + nest + "]")}
	_, err := b.client.Patch(RefTo(b.create(webPod)), patch)
	b.refused(err, "nested more than 256 levels")
}
