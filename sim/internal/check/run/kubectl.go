package run

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Apply applies an object as a person would, with kubectl's strict validation. The caller must hold the world lock.
func Apply(cluster *world.Cluster, object *unstructured.Unstructured) error {
	client := cluster.API.Client(kubectl.ClientSideManager)
	client.Strict = true
	// Many CRDs are too long for the annotation that a client-side apply writes.
	_, err := kubectl.Apply(client, object, kubectl.ApplyOptions{ServerSide: object.GetKind() == "CustomResourceDefinition"})
	return err
}

// Replace makes an object exactly what its manifest says, whatever policies there are. If the API server refuses that
// as an update, Replace deletes the object first, unless that would delete others with it. The caller must hold the
// world lock.
func Replace(cluster *world.Cluster, object *unstructured.Unstructured) error {
	client, ref := cluster.API.Client(kubectl.ClientSideManager), apiserver.RefTo(object)
	client.Preexisting = true
	live := client.Get(ref)
	if live == nil {
		_, err := client.Create(withVersion(object, ""))
		return err
	}
	_, err := client.Update(withVersion(object, live.GetResourceVersion()))
	if err == nil || ref.Kind == "CustomResourceDefinition" || ref.Kind == "Namespace" {
		return err
	}
	dryRun := client
	dryRun.DryRun = true
	if _, err := dryRun.Create(withVersion(object, "")); !apierrors.IsAlreadyExists(err) {
		return err // the manifest itself is at fault
	}
	if _, err := client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: []byte(`{"metadata":{"finalizers":null}}`)}); err != nil {
		return err
	}
	if err := client.Delete(ref, metav1.DeleteOptions{}); err != nil {
		return err
	}
	_, err = client.Create(withVersion(object, ""))
	return err
}

func withVersion(object *unstructured.Unstructured, resourceVersion string) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetResourceVersion(resourceVersion)
	object.SetUID("")
	return object
}
