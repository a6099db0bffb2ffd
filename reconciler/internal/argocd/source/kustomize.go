package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
)

// renderKustomize renders a directory as Argo CD's calls of kustomize edit and kustomize build would.
func (j *job) renderKustomize(dir string) (render.Result, error) {
	spec := orZero(j.src.Kustomize)
	if spec.Version != "" {
		if !slices.Contains(j.Settings.KustomizeVersions, spec.Version) {
			return render.Result{}, fmt.Errorf("error getting kustomize binary path: kustomize version %s is not registered", spec.Version)
		}
		j.addNotice(fmt.Sprintf("kustomize.version %s is not modelled: the built-in Kustomize 5 is used", spec.Version))
	}
	kubeVersion, apiVersions, err := j.capabilities(spec.KubeVersion, spec.APIVersions)
	if err != nil {
		return render.Result{}, err
	}
	word := func(e *render.Error) string { return kustomizeMessage(dir, j.Settings.KustomizeBuildOptions, e) }
	options, outputFile, err := parseBuildOptions(j.Settings.KustomizeBuildOptions)
	if err != nil {
		return render.Result{}, rewordRenderError(render.NewError(render.BuildFailed, err), word)
	}
	// Argo CD describes the cluster to Helm only if it sees this flag.
	if strings.Contains(j.Settings.KustomizeBuildOptions, "--enable-helm") {
		options.KubeVersion, options.APIVersions = cmp.Or(kubeVersion, options.KubeVersion), append(options.APIVersions, apiVersions...)
	}
	options.HelmEnvironment = j.helmEnvironment()
	if options.Edits, err = kustomizeEdits(spec); err != nil {
		return render.Result{}, err
	}
	result, err := j.guarded(dir).Kustomize(options)
	if outputFile != "" {
		j.addNotice("kustomize.buildOptions has --output, so Argo CD gets no manifests from Kustomize")
		result.Manifests = nil
	}
	return result, rewordRenderError(err, word)
}

func kustomizeEdits(spec api.ApplicationSourceKustomize) (kustomize.Edits, error) {
	edits := kustomize.Edits{
		NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Namespace: spec.Namespace, Images: spec.Images,
		Components: spec.Components, IgnoreMissingComponents: spec.IgnoreMissingComponents,
		Labels: spec.CommonLabels, ForceLabels: spec.ForceCommonLabels,
		LabelWithoutSelector: spec.LabelWithoutSelector, LabelIncludeTemplates: spec.LabelIncludeTemplates,
		Annotations: spec.CommonAnnotations, ForceAnnotations: spec.ForceCommonAnnotations,
	}
	for _, replica := range spec.Replicas {
		edits.Replicas = append(edits.Replicas, kustomize.Replica{Name: replica.Name, Count: replica.Count.String()})
	}
	// Argo CD's patches have the same JSON as Kustomize's.
	text, err := json.Marshal(spec.Patches)
	if err == nil {
		err = json.Unmarshal(text, &edits.Patches)
	}
	return edits, err
}

// kustomizeMessage puts an error in Argo CD's words, which quote the command that Argo CD would have run.
func kustomizeMessage(dir, buildOptions string, e *render.Error) string {
	command := strings.Join(append([]string{"kustomize build", path.Join(kustomize.Root, dir)}, strings.Fields(buildOptions)...), " ")
	output := e.Message
	switch e.Failure {
	case render.InvalidManifest:
		return invalidManifestPrefix + e.Message
	case render.HelmDisabled:
		const advice = "must specify --enable-helm"
		output = strings.Replace(output, advice, "in argocd-cm, kustomize.buildOptions: "+advice, 1)
	case render.InvalidReplicaCount:
		return "expected integer value for count. Received: " + e.Subject
	case render.PatchesNotAdded:
		return e.Message
	case render.EditFailed:
		command = "kustomize edit " + e.Subject
	}
	return strings.ReplaceAll(fmt.Sprintf("`%s` failed exit status 1: Error: %s", command, output), kustomize.Root, cachedSource)
}
