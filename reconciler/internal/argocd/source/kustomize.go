package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
)

// renderKustomize renders a directory as Argo CD's calls of kustomize edit and kustomize build would.
func (j *job) renderKustomize(dir string) (render.Result, error) {
	spec := orZero(j.src.Kustomize)
	if spec.Version != "" {
		j.addNotice(fmt.Sprintf("kustomize.version %s is not modelled: the built-in Kustomize 5 is used", spec.Version))
	}
	options := kustomize.Options{HelmEnvironment: j.helmEnvironment()}
	var err error
	if options.KubeVersion, options.APIVersions, err = j.capabilities(spec.KubeVersion, spec.APIVersions); err != nil {
		return render.Result{}, err
	}
	if options.Edits, err = kustomizeEdits(spec); err != nil {
		return render.Result{}, err
	}
	word := func(e *render.Error) string { return kustomizeMessage(dir, j.Settings.KustomizeBuildOptions, e) }
	if options.Flags, err = parseBuildOptions(j.Settings.KustomizeBuildOptions); err != nil {
		return render.Result{}, rewordRenderError(render.NewError(render.BuildFailed, err), word)
	}
	result, err := j.guarded(dir).Kustomize(options)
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

// parseBuildOptions parses kustomize.buildOptions. It ignores the flags that are not in [kustomize.Flags].
func parseBuildOptions(text string) (kustomize.Flags, error) {
	var flags kustomize.Flags
	set := pflag.NewFlagSet("build", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.BoolVar(&flags.EnableHelm, "enable-helm", false, "")
	set.BoolVar(&flags.EnablePlugins, "enable-alpha-plugins", false, "")
	set.BoolVar(&flags.AddManagedByLabel, "enable-managedby-label", false, "")
	reorder := set.String("reorder", "", "")
	restrictor := set.String("load-restrictor", "LoadRestrictionsRootOnly", "")
	if err := set.Parse(strings.Fields(text)); err != nil {
		return flags, err
	}
	if set.Changed("reorder") {
		flags.Reorder = reorder
	}
	flags.NoLoadRestrictions = *restrictor == "LoadRestrictionsNone"
	if !flags.NoLoadRestrictions && *restrictor != "LoadRestrictionsRootOnly" {
		return flags, errors.New("illegal flag value --load-restrictor " + *restrictor + "; legal values: [LoadRestrictionsRootOnly LoadRestrictionsNone]")
	}
	return flags, nil
}

// kustomizeMessage puts an error in Argo CD's words, which quote the command that Argo CD would have run.
func kustomizeMessage(dir, buildOptions string, e *render.Error) string {
	output := e.Message
	switch e.Failure {
	case render.InvalidManifest:
		return invalidManifestPrefix + e.Message
	case render.HelmDisabled:
		const advice = "must specify --enable-helm"
		output = strings.Replace(output, advice, "in argocd-cm, kustomize.buildOptions: "+advice, 1)
	case render.InvalidReplicaCount:
		output = "expected integer value for count. Received: " + e.Subject
	}
	command := strings.Join(append([]string{"kustomize build", path.Join(kustomize.Root, dir)}, strings.Fields(buildOptions)...), " ")
	return strings.ReplaceAll(fmt.Sprintf("`%s` failed exit status 1: Error: %s", command, output), kustomize.Root, cachedSource)
}
