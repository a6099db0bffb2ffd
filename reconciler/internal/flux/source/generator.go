package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

const (
	generatorInterval = time.Hour
	generatorLabel    = "source.extensions.fluxcd.io/generator"
	// generatorSwitch is the annotation that suspends an ArtifactGenerator, with the value "disabled".
	generatorSwitch = "source.extensions.fluxcd.io/reconcile"
)

type generatorPass = controller.Pass[*artifactGenerator, noState]

// generatorKind returns the controller of ArtifactGenerators, which compose ExternalArtifacts from other sources. In
// Flux it is a program of its own.
func (r *reconciler) generatorKind() controller.Kind[*artifactGenerator, noState] {
	return controller.Kind[*artifactGenerator, noState]{
		GroupKind: controller.ArtifactGenerator, Workers: workers,
		Component:  controller.Component{Name: "source-watcher", StatusManager: "source-watcher"},
		References: generatorSources,
		Reconcile:  r.reconcileGenerator,
		Finalize: func(p *generatorPass) controller.Result {
			if err := r.pruneGenerated(p, nil); err != nil {
				return controller.Backoff(err)
			}
			return controller.Done()
		},
	}
}

func generatorSources(generator *artifactGenerator) []apiserver.Ref {
	var refs []apiserver.Ref
	for _, source := range generator.Spec.Sources {
		refs = append(refs, controller.SourceRef(source.Kind, cmp.Or(source.Namespace, generator.Namespace), source.Name))
	}
	return refs
}

func (r *reconciler) reconcileGenerator(p *generatorPass) controller.Result {
	if strings.EqualFold(p.Object.Annotations[generatorSwitch], "disabled") {
		return controller.Interval(generatorInterval)
	}
	fail := func(reason, stage string, err error) error {
		err = fmt.Errorf("%s: %w", stage, err)
		p.Fail(err)
		p.MarkFalse(meta.ReadyCondition, reason, err.Error())
		p.Event(corev1.EventTypeWarning, reason, err.Error(), nil)
		return err
	}
	inputs, err := r.generatorInputs(p.Object)
	if err != nil {
		p.Error(fail("SourceFetchFailed", "get sources failed", err), "failed to get sources, retrying")
		return controller.Retry(includeRetryDelay)
	}
	outputs, err := expandPathPattern(p.Object.Spec, inputs)
	if err != nil {
		return controller.Backoff(fail(meta.BuildFailedReason, "failed to expand path pattern", err))
	}
	var inventory []generatedArtifact
	for _, output := range outputs {
		var artifact newArtifact
		if p.Host.Unlocked(func() { artifact, err = buildOutput(output, inputs) }); err != nil {
			return controller.Backoff(fail(meta.BuildFailedReason, output.Name+" build failed", err))
		}
		if err := r.publish(p, output, artifact, inputs); err != nil {
			return controller.Backoff(fail(meta.ReconciliationFailedReason, output.Name+" reconcile failed", err))
		}
		inventory = append(inventory, generatedArtifact{output.Name, p.Ref.Namespace, artifact.digest, artifact.fileName})
	}
	if err := r.pruneGenerated(p, inventory); err != nil {
		return controller.Backoff(err)
	}
	p.MarkTrue(meta.ReadyCondition, meta.SucceededReason, fmt.Sprintf("reconciliation succeeded, generated %d artifact(s)", len(inventory)))
	return controller.Interval(generatorInterval)
}

// generatorInputs returns the artifacts of a generator's sources, by alias.
func (r *reconciler) generatorInputs(generator *artifactGenerator) (map[string]generatorInput, error) {
	inputs := map[string]generatorInput{}
	for i, ref := range generatorSources(generator) {
		source, err := r.env.Source(ref)
		if err != nil {
			return nil, fmt.Errorf("unable to get source '%s/%s': %w", ref.Namespace, ref.Name, err)
		}
		input := generatorInput{artifact: source.Artifact}
		if input.content, _ = r.storage.content(ref, source.Artifact); source.Artifact == nil {
			return nil, reworded(r.missingInputOf(ref), "source '%s/%s/%s' is not ready", ref.Kind, ref.Namespace, ref.Name)
		}
		if input.files, err = r.storage.Files(source); err == nil && ref.GroupKind() == controller.HelmChart {
			err = input.moveIntoChartFolder()
		}
		if err != nil {
			return nil, err
		}
		inputs[generator.Spec.Sources[i].Alias] = input
	}
	return inputs, nil
}

// publish stores an artifact, and applies the ExternalArtifact that has it.
func (r *reconciler) publish(p *generatorPass, output outputArtifact, built newArtifact, inputs map[string]generatorInput) error {
	ref := apiserver.RefIn(controller.ExternalArtifact, p.Ref.Namespace, output.Name)
	labels := map[string]string{}
	maps.Copy(labels, p.Object.Spec.CommonMetadata.Labels)
	maps.Copy(labels, output.Labels)
	labels["app.kubernetes.io/managed-by"], labels[generatorLabel] = p.Client.Manager, string(p.Object.UID)
	err := applyExternalArtifact(p.Client, ref, "", map[string]any{
		"metadata": metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: labels, Annotations: p.Object.Spec.CommonMetadata.Annotations},
		"spec": sourcev1.ExternalArtifactSpec{SourceRef: &meta.NamespacedObjectKindReference{
			APIVersion: p.Object.APIVersion, Kind: p.Ref.Kind, Namespace: p.Ref.Namespace, Name: p.Ref.Name,
		}},
	})
	if err != nil {
		return fmt.Errorf("failed to apply ExternalArtifact: %w", err)
	}
	current, err := r.env.Source(ref)
	if err != nil {
		return err
	}
	artifact := r.storage.put(ref, current.Artifact, built)
	if origin, ok := inputs[strings.TrimPrefix(output.OriginRevision, "@")]; ok {
		artifact.Metadata = map[string]string{ocispec.AnnotationRevision: cmp.Or(origin.artifact.Metadata[ocispec.AnnotationRevision], origin.artifact.Revision)}
	}
	if old := current.Artifact; old.HasDigest(artifact.Digest) && old.HasRevision(artifact.Revision) && maps.Equal(old.Metadata, artifact.Metadata) {
		return nil
	}
	p.Event(corev1.EventTypeNormal, meta.ReadyCondition, fmt.Sprintf("%s reconciled with revision %s", path.Join(ref.Kind, ref.Namespace, ref.Name), artifact.Revision), nil)
	return applyExternalArtifact(p.Client, ref, "status", map[string]any{
		"metadata": metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
		"status": sourcev1.ExternalArtifactStatus{Artifact: artifact, Conditions: []metav1.Condition{{
			Type: meta.ReadyCondition, Status: metav1.ConditionTrue, Reason: meta.SucceededReason, Message: "Artifact is ready",
			ObservedGeneration: current.Generation, LastTransitionTime: p.Timestamp(),
		}}},
	})
}

func applyExternalArtifact(client apiserver.Client, ref apiserver.Ref, subresource string, fields map[string]any) error {
	fields["apiVersion"], fields["kind"] = sourcev1.GroupVersion.String(), ref.Kind
	data, err := json.Marshal(fields)
	if err == nil {
		_, err = client.Patch(ref, apiserver.Patch{Type: types.ApplyPatchType, Data: data, Subresource: subresource, Force: true})
	}
	return err
}

// pruneGenerated deletes the ExternalArtifacts that are not in the new inventory, and then stores that.
func (r *reconciler) pruneGenerated(p *generatorPass, inventory []generatedArtifact) (err error) {
	for _, stored := range p.Home.List(controller.ExternalArtifact, p.Ref.Namespace) {
		ref := apiserver.RefTo(stored)
		if stored.GetLabels()[generatorLabel] != string(p.Object.UID) || slices.ContainsFunc(inventory, func(kept generatedArtifact) bool { return kept.Name == ref.Name }) {
			continue
		}
		if deleteErr := p.Client.Delete(ref, metav1.DeleteOptions{}); deleteErr != nil && !apierrors.IsNotFound(deleteErr) {
			err = errors.Join(err, deleteErr)
			continue
		}
		r.storage.remove(ref)
	}
	p.Object.Status.Inventory = inventory
	return err
}
