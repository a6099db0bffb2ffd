package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// helmVersion is the version of Helm that Argo CD ships with.
const helmVersion = "v4.2.1"

// renderHelm renders the chart in a directory as Argo CD's call of helm template would: always as a first install.
func (j *job) renderHelm(dir string) (render.Result, error) {
	spec := orZero(j.src.Helm)
	release := helm.Release{
		Name: cmp.Or(spec.ReleaseName, j.App), Namespace: cmp.Or(spec.Namespace, j.Namespace), Revision: 1,
		IncludeCRDs: !spec.SkipCrds, SkipTests: spec.SkipTests, SkipSchemaValidation: spec.SkipSchemaValidation,
	}
	var err error
	if release.KubeVersion, release.APIVersions, err = j.capabilities(spec.KubeVersion, spec.APIVersions); err != nil {
		return render.Result{}, err
	}
	valueFiles, err := j.valueFiles(dir, spec)
	if err != nil {
		return render.Result{}, fmt.Errorf("error resolving helm value files: %w", err)
	}
	if !slices.Contains([]string{"", "v3", "v4"}, spec.Version) {
		return render.Result{}, fmt.Errorf("error initializing helm app object: failed to create new helm command: helm version '%s' is not supported", spec.Version)
	}
	flags, err := j.valueFlags(dir, valueFiles, spec)
	if err == nil {
		err = j.checkChartExists(dir)
	}
	if err != nil {
		return render.Result{}, fmt.Errorf("%s%w", helmTemplatePrefix(release, valueFiles), err)
	}
	result, err := j.guarded(dir).Helm(helm.Options{Release: release, ValueFlags: flags, Environment: j.helmEnvironment(), HTTPRepositoriesUnknown: true})
	if repoTypeOf(j.src) != gitRepo {
		clearFiles(result.Manifests, err)
	}
	return result, rewordRenderError(err, func(e *render.Error) string { return helmMessage(release, valueFiles, e) })
}

func (j *job) checkChartExists(dir string) error {
	if _, err := j.readFile(fileRef{j.files, path.Join(dir, "Chart.yaml")}); err != nil {
		return fmt.Errorf("unable to detect chart at %s: %w", path.Join(cachedSource, dir, "Chart.yaml"), err)
	}
	return nil
}

// clearFiles removes the file names from the outcome of a downloaded chart, whose files are in no git repository.
func clearFiles(manifests []render.Manifest, err error) {
	for i := range manifests {
		manifests[i].File = ""
	}
	if typed, ok := errors.AsType[*render.Error](err); ok && typed.Failure != render.InvalidValues {
		typed.File = ""
	}
}

func (j *job) helmEnvironment() helm.Environment {
	seed := fmt.Sprintln(j.Nonce, j.instanceName(), j.src.RepoURL, j.src.Path, j.src.Chart)
	return helm.Environment{HelmVersion: helmVersion, Seed: seed, Now: j.Time}
}

// capabilities returns the Kubernetes version and the API versions that charts see. The arguments are the source's
// overrides, and the destination cluster supplies the defaults.
func (j *job) capabilities(kubeVersion string, apiVersions []string) (string, []string, error) {
	if len(apiVersions) == 0 {
		apiVersions = j.APIVersions
	}
	if kubeVersion = cmp.Or(kubeVersion, j.KubeVersion); kubeVersion == "" {
		return "", apiVersions, nil
	}
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return "", nil, fmt.Errorf("could not parse kubernetes version %s: %w", kubeVersion, err)
	}
	return parsed.String(), apiVersions, nil
}

// helmMessage puts an error in Argo CD's words.
func helmMessage(release helm.Release, valueFiles []fileRef, e *render.Error) string {
	switch e.Failure {
	case render.DependencyBuildFailed:
		return "error building helm chart dependencies: failed to build helm dependencies: failed to build dependencies: " +
			"failed running helm: `helm dependency build` failed exit status 1: Error: " + e.Message
	case render.InvalidManifest:
		return invalidManifestPrefix + e.Message + ", in the output of " + e.Subject
	default:
		return helmTemplatePrefix(release, valueFiles) + e.Message
	}
}

// helmTemplatePrefix returns what Argo CD writes before the error of helm template. Unlike Argo CD, it leaves the
// parameters out of the command, because they may be secret.
func helmTemplatePrefix(release helm.Release, valueFiles []fileRef) string {
	command := "helm template . --name-template " + release.Name
	if release.Namespace != "" {
		command += " --namespace " + release.Namespace
	}
	command += " --kube-version " + release.KubeVersion
	for _, file := range valueFiles {
		if file.files != nil {
			command += " --values " + cachedSource + "/" + file.name
		}
	}
	command += " <api versions removed>"
	if release.IncludeCRDs {
		command += " --include-crds"
	}
	return fmt.Sprintf("failed to execute helm template command: failed running helm: `%s` failed exit status 1: Error: ", command)
}
