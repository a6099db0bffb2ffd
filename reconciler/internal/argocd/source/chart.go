package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

// helm renders the chart in a directory as Argo CD's call of helm template would.
func (j *job) helm(dir string) ([]Manifest, error) {
	own := orZero(j.src.Helm)
	release := helm.Release{
		Name: cmp.Or(own.ReleaseName, j.App), Namespace: cmp.Or(own.Namespace, j.Namespace),
		IncludeCRDs: !own.SkipCrds, SkipTests: own.SkipTests, SkipSchemaValidation: own.SkipSchemaValidation,
	}
	var err error
	if release.KubeVersion, release.APIVersions, err = j.cluster(own.KubeVersion, own.APIVersions); err != nil {
		return nil, err
	}
	valueFiles, err := j.valueFiles(dir, own)
	if err != nil {
		return nil, fmt.Errorf("error resolving helm value files: %w", err)
	}
	if release.Values, err = j.values(dir, valueFiles, own); err != nil {
		return nil, j.templateError(dir, release, valueFiles, err)
	}
	if _, err := j.read(place{j.files, path.Join(dir, "Chart.yaml")}); err != nil {
		err = fmt.Errorf("unable to detect chart at %s: %w", path.Join(manifest.CachedSource, dir, "Chart.yaml"), err)
		return nil, j.templateError(dir, release, valueFiles, err)
	}
	chart, err := helm.Load(j.files, dir)
	if err != nil {
		return nil, j.templateError(dir, release, valueFiles, err)
	}
	if err := helm.BuildDependencies(chart, j.files, dir, j); err != nil {
		err = fmt.Errorf("error building helm chart dependencies: failed to build helm dependencies: failed to build dependencies: failed running helm: `helm dependency build` failed exit status 1: Error: %w", err)
		return nil, &manifest.Error{File: j.chartFile(dir, "chart/Chart.yaml"), Err: err}
	}
	documents, err := helm.Template(j.ctx, chart, release, j.chance(), j)
	if err != nil {
		return nil, j.templateError(dir, release, valueFiles, err)
	}
	var all []Manifest
	for _, document := range documents {
		file := j.chartFile(dir, document.Source)
		found, err := manifest.Split([]byte(document.Text))
		if err != nil {
			return nil, &manifest.Error{File: file, Err: fmt.Errorf("%w, in the output of %s", err, document.Source)}
		}
		for _, m := range found {
			all = append(all, Manifest{Object: m.Object, File: file})
		}
	}
	return all, nil
}

// chartFile turns Helm's name for a file, which begins with the chart's name,
// into its path in the git repository. It gives "" for one that was downloaded.
func (j *job) chartFile(dir, name string) string {
	_, within, _ := strings.Cut(name, "/")
	if name = path.Join(dir, within); originOf(j.src) == fromGit && j.files.IsFile(name) {
		return name
	}
	return ""
}

var templatePlace = regexp.MustCompile(`([^\s():"]+/templates/[^\s():"]+)(?::(\d+))?`)

// templateError words an error as Argo CD does, but quotes no parameters, which may be secret.
func (j *job) templateError(dir string, release helm.Release, valueFiles []place, err error) error {
	command := "helm template . --name-template " + release.Name
	if release.Namespace != "" {
		command += " --namespace " + release.Namespace
	}
	command += " --kube-version " + release.KubeVersion
	for _, file := range valueFiles {
		if file.files != nil {
			command += " --values " + manifest.CachedSource + "/" + file.name
		}
	}
	command += " <api versions removed>"
	if release.IncludeCRDs {
		command += " --include-crds"
	}
	fault := &manifest.Error{
		Err: fmt.Errorf("failed to execute helm template command: failed running helm: `%s` failed exit status 1: Error: %w", command, err),
	}
	if inner, ok := errors.AsType[*manifest.Error](err); ok {
		fault.File, fault.Line = inner.File, inner.Line
	} else if at := templatePlace.FindStringSubmatch(err.Error()); at != nil {
		fault.File = j.chartFile(dir, at[1])
		fault.Line, _ = strconv.Atoi(at[2]) // 0 if Helm gave none
	}
	return fault
}
