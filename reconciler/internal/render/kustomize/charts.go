package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// chartRequest is an entry of helmCharts, or a HelmChartInflationGenerator.
type chartRequest struct {
	types.HelmGlobals
	types.HelmChart
}

// inflate renders a chart into the text of a file of resources.
func (b *build) inflate(dir string, request chartRequest) ([]byte, error) {
	if !b.helm {
		return nil, errors.New("trouble configuring builtin HelmChartInflationGenerator: in argocd-cm, kustomize.buildOptions: must specify --enable-helm")
	}
	files, chartDir, err := b.findChart(dir, request)
	if err != nil {
		return nil, err
	}
	loaded, err := helm.Load(files, chartDir)
	if err != nil {
		return nil, err
	}
	defaults, _ := files.ReadFile(path.Join(chartDir, "values.yaml")) // a chart may have none
	values, err := b.chartValues(dir, request.HelmChart, defaults)
	if err != nil {
		return nil, err
	}
	release := helm.Release{
		Name: cmp.Or(request.ReleaseName, request.NameTemplate, "release-name"), Namespace: request.Namespace, Values: values,
		KubeVersion: cmp.Or(b.KubeVersion, request.KubeVersion), APIVersions: b.APIVersions,
		IncludeCRDs: request.IncludeCRDs, SkipTests: request.SkipTests, SkipHooks: request.SkipHooks,
	}
	if len(release.APIVersions) == 0 {
		release.APIVersions = request.ApiVersions
	}
	documents, err := helm.Template(b.ctx, loaded, release, b.Chance, b.outside)
	if err != nil {
		return nil, err
	}
	return markGenerated(documents)
}

// findChart prefers a copy in the chart home to a download.
func (b *build) findChart(dir string, request chartRequest) (*tree.Tree, string, error) {
	if request.Name == "" {
		return nil, "", errors.New("chart name cannot be empty")
	}
	home := path.Join(dir, cmp.Or(request.ChartHome, types.HelmDefaultHome))
	if request.Version != "" && request.Repo != "" {
		home = path.Join(home, request.Name+"-"+request.Version)
	}
	local := path.Join(home, request.Name)
	_, err := b.view.stat(local)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		_, files, within, splitErr := b.view.split(local)
		return files, within, cmp.Or(err, splitErr)
	case request.Repo == "":
		return nil, "", fmt.Errorf("no repo specified for pull, no chart found at '%s'", local)
	}
	constraint := request.Version
	if constraint == "" && request.Devel {
		constraint = ">0.0.0-0"
	}
	files, err := b.outside.Chart(request.Repo, request.Name, constraint)
	return files, ".", err
}

// chartValues combines valuesFile, or else the chart's own, with valuesInline and then additionalValuesFiles.
func (b *build) chartValues(dir string, chart types.HelmChart, text []byte) (helm.Values, error) {
	var err error
	if chart.ValuesFile != "" {
		if text, err = b.load(dir, chart.ValuesFile); err != nil {
			return nil, err
		}
	}
	if len(chart.ValuesInline) > 0 {
		if text, err = mergeInline(text, chart.ValuesInline, chart.ValuesMerge); err != nil {
			return nil, fmt.Errorf("could not merge values: %w", err)
		}
	}
	values := helm.Values{}
	if err := values.Merge(cmp.Or(chart.ValuesFile, "values.yaml"), text); err != nil {
		return nil, err
	}
	for _, name := range chart.AdditionalValuesFiles {
		text, err := b.load(dir, name)
		if err != nil {
			return nil, fmt.Errorf("could not load additionalValuesFile: %w", err)
		}
		if err := values.Merge(name, text); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func mergeInline(fileText []byte, inlineValues map[string]any, how string) ([]byte, error) {
	merged, err := kyaml.FromMap(inlineValues)
	if err != nil {
		return nil, err
	}
	file, err := kyaml.Parse(string(fileText))
	switch {
	case how != "" && how != "override" && how != "merge" && how != "replace":
		return nil, errors.New("valuesMerge must be one of [merge override replace]")
	case how == "replace" || errors.Is(err, io.EOF):
		err = nil
	case err != nil:
	case how == "merge":
		merged, err = merge2.Merge(file, merged, kyaml.MergeOptions{})
	default:
		merged, err = merge2.Merge(merged, file, kyaml.MergeOptions{})
	}
	if err != nil {
		return nil, err
	}
	values, err := merged.Map()
	if err != nil {
		return nil, err
	}
	return kyaml.Marshal(values)
}

// markGenerated tells the library that objects came from a chart, so that it leaves their namespaces alone.
func markGenerated(documents []helm.Document) ([]byte, error) {
	var text strings.Builder
	for _, document := range documents {
		text.WriteString("---\n" + document.Text)
	}
	resources, err := resmap.NewFactory(provider.NewDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(text.String()))
	if err == nil {
		err = resources.AnnotateAll(konfig.HelmGeneratedAnnotation, "true")
	}
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}
