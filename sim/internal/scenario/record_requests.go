package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// RecordRequests makes the world store each HTTP write as a step that has the same effect. Writes of Events
// and Leases are skipped, because they are frequent and are not part of an incident. The world also remembers
// the values of its Secrets, so that a recording can hide them.
func RecordRequests(w *world.World) {
	w.Watch(func(c *world.Cluster, change apiserver.Change) {
		secrets.Remember(w.Store, change.New)
		if !change.External || change.Ref.Kind == "Event" || change.Ref.Kind == "Lease" {
			return
		}
		storeInput(w, func() input {
			in, err := inputFor(c.API.Reader, change, spokeName(w, c))
			if err != nil {
				return input{Step: fmt.Sprintf("# Not recorded: a change to %q: %q.\n", change.Ref, err)}
			}
			return in
		})
	})
}

func inputFor(reader apiserver.Reader, change apiserver.Change, cluster string) (input, error) {
	if change.Old == nil && !appliedByKubectl(change) {
		created, err := clientJSON(reader, change.New)
		return input{Created: created, Cluster: cluster}, err
	}
	step, err := stepFor(reader, change)
	step.Cluster = cluster
	return inputOf(step), err
}

func appliedByKubectl(change apiserver.Change) bool {
	return change.Actor == "kubectl-client-side-apply" && lastApplied(change.New) != lastApplied(change.Old)
}

func stepFor(reader apiserver.Reader, change apiserver.Change) (Step, error) {
	ref := change.Ref
	named := Named{Namespace: ref.Namespace, Resource: strings.ToLower(ref.GroupKind().String()) + "/" + ref.Name}
	switch {
	case change.Old != nil && change.Old.GetDeletionTimestamp() == nil && (change.New == nil || change.New.GetDeletionTimestamp() != nil):
		return Step{Delete: &deleteStep{Named: named, Cascade: cascadeOf(change.Latest())}}, nil
	case change.New == nil && len(change.Old.GetFinalizers()) > 0:
		return Step{Patch: &patchStep{Named: named, Merge: &yamlValue{Data: object{"metadata": object{"finalizers": nil}}}}}, nil
	case change.New == nil:
		return Step{Delete: &deleteStep{Named: named}}, nil
	case change.Subresource == "scale":
		scale, err := reader.Scale(ref)
		if err != nil {
			return Step{}, err
		}
		return Step{Scale: &scaleStep{Named: named, Replicas: &scale.Spec.Replicas}}, nil
	case appliedByKubectl(change):
		text, err := yaml.JSONToYAML([]byte(lastApplied(change.New)))
		return Step{Apply: new(Manifests(text))}, err
	}
	after, err := clientJSON(reader, change.New)
	if err != nil {
		return Step{}, err
	}
	patch := &patchStep{Named: named, Manager: change.Actor, Merge: &yamlValue{}}
	if change.Subresource == "status" {
		patch.Subresource = change.Subresource
	}
	before, err := clientJSON(reader, change.Old)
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

// clientJSON returns an object's JSON in its preferred version, without the metadata that the server sets.
func clientJSON(reader apiserver.Reader, live apiserver.Object) (data []byte, err error) {
	kind := live.GetObjectKind().GroupVersionKind()
	sent := live.DeepCopyObject().(apiserver.Object)
	if preferred, _ := reader.Resource(kind.GroupKind().WithVersion("")); preferred.Kind != kind {
		if sent, err = reader.Unstructured(live, preferred.Kind.GroupVersion().String()); err != nil {
			return nil, err
		}
	}
	sent.SetUID("")
	sent.SetResourceVersion("")
	sent.SetGeneration(0)
	sent.SetCreationTimestamp(metav1.Time{})
	sent.SetManagedFields(nil)
	return json.Marshal(sent)
}
