package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// RecordRequests has each write that comes over HTTP remembered as the step
// that has the same effect. Events and Leases, which are chatter, are left out.
func RecordRequests(w *world.World) {
	w.Watch(func(c *world.Cluster, change apiserver.Change) {
		if !change.External || change.Ref.Kind == "Event" || change.Ref.Kind == "Lease" {
			return
		}
		remember(w, func() string {
			step, err := stepFor(c.API.Reader, change)
			if err != nil {
				return fmt.Sprintf("# Not recorded: a change to %q: %q.\n", change.Ref, err)
			}
			step.Cluster = spokeName(w, c)
			return encode([]Step{step})
		})
	})
}

func stepFor(reader apiserver.Reader, change apiserver.Change) (Step, error) {
	ref := change.Ref
	named := Named{Namespace: ref.Namespace, Resource: strings.ToLower(ref.GroupKind().String()) + "/" + ref.Name}
	switch {
	case change.Old != nil && change.Old.GetDeletionTimestamp() == nil && (change.New == nil || change.New.GetDeletionTimestamp() != nil):
		return Step{Delete: &Delete{Named: named, Cascade: cascadeOf(change.Latest())}}, nil
	case change.New == nil && len(change.Old.GetFinalizers()) > 0:
		return Step{Patch: &Patch{Named: named, Merge: &Value{Data: object{"metadata": object{"finalizers": nil}}}}}, nil
	case change.New == nil:
		return Step{Delete: &Delete{Named: named}}, nil
	case change.Subresource == "scale":
		scale, err := reader.Scale(ref)
		if err != nil {
			return Step{}, err
		}
		return Step{Scale: &Scale{Named: named, Replicas: &scale.Spec.Replicas}}, nil
	}
	if applied := lastApplied(change.New); change.Actor == "kubectl-client-side-apply" && applied != lastApplied(change.Old) {
		text, err := yaml.JSONToYAML([]byte(applied))
		return Step{Apply: new(Manifests(text))}, err
	}
	after, err := asSent(reader, change.New)
	if err != nil {
		return Step{}, err
	}
	if change.Old == nil {
		text, err := yaml.JSONToYAML(after)
		return Step{Create: new(Create(text))}, err
	}
	patch := &Patch{Named: named, Manager: change.Actor, Merge: &Value{}}
	if change.Subresource == "status" {
		patch.Subresource = change.Subresource
	}
	before, err := asSent(reader, change.Old)
	if err != nil {
		return Step{}, err
	}
	difference, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return Step{}, err
	}
	return Step{Patch: patch}, utiljson.Unmarshal(difference, &patch.Merge.Data)
}

func cascadeOf(deleted apiserver.Object) string {
	switch finalizers := deleted.GetFinalizers(); {
	case slices.Contains(finalizers, metav1.FinalizerDeleteDependents):
		return "foreground"
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		return "orphan"
	}
	return ""
}

func lastApplied(live apiserver.Object) string {
	if live == nil {
		return ""
	}
	return live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
}

// asSent is an object's JSON, in its preferred version, without what the server adds.
func asSent(reader apiserver.Reader, live apiserver.Object) ([]byte, error) {
	resource, _ := reader.Resource(apiserver.RefTo(live).GroupKind().WithVersion(""))
	content, err := reader.Unstructured(live, resource.Kind.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(content.Object, "metadata", field)
	}
	return json.Marshal(content)
}
