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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// chartConfig is an entry of helmCharts, or a HelmChartInflationGenerator.
type chartConfig struct {
	types.HelmGlobals
	types.HelmChart
}

// inflate renders a chart, and returns YAML that can be listed under resources.
func (b *build) inflate(dir string, config chartConfig) ([]byte, error) {
	if !b.Flags.EnableHelm {
		return nil, &render.Error{Failure: render.HelmDisabled, Message: "trouble configuring builtin HelmChartInflationGenerator: must specify --enable-helm"}
	}
	loaded, values, inTree, err := b.loadChart(dir, config)
	if err != nil {
		return nil, err
	}
	release := helm.Release{
		Name: cmp.Or(config.ReleaseName, config.NameTemplate, "release-name"), Namespace: config.Namespace, Revision: 1, Values: values,
		KubeVersion: cmp.Or(b.KubeVersion, config.KubeVersion), APIVersions: b.APIVersions,
		IncludeCRDs: config.IncludeCRDs, SkipTests: config.SkipTests, SkipHooks: config.SkipHooks,
	}
	if len(release.APIVersions) == 0 {
		release.APIVersions = config.ApiVersions
	}
	documents, err := b.templater.Template(loaded, release)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if inTree && document.File != "" {
			manifests, _ := render.Split([]byte(document.Text)) // the library reports an invalid document
			for _, m := range manifests {
				b.fs.generated = append(b.fs.generated, render.Manifest{Object: m.Object, File: document.File})
			}
		}
	}
	return annotateAsHelmGenerated(documents)
}

// loadChart returns a chart and its values. inTree is true if the chart is in the tree that is being built.
func (b *build) loadChart(dir string, config chartConfig) (loaded *helm.Chart, values helm.Values, inTree bool, err error) {
	files, chartDir, err := b.findChart(dir, config)
	if err != nil {
		return nil, nil, false, err
	}
	if loaded, err = helm.Load(files, chartDir); err != nil {
		return nil, nil, false, err
	}
	defaults, _ := files.ReadFile(path.Join(chartDir, "values.yaml")) // a chart may have none
	values, err = b.chartValues(dir, config.HelmChart, defaults)
	return loaded, values, files == b.fs.mounts[Root], err
}

// findChart returns the tree and directory of a chart. It downloads the chart only if chartHome has no copy.
func (b *build) findChart(dir string, config chartConfig) (filetree.FS, string, error) {
	if config.Name == "" {
		return nil, "", errors.New("chart name cannot be empty")
	}
	home := path.Join(dir, cmp.Or(config.ChartHome, types.HelmDefaultHome))
	if config.Version != "" && config.Repo != "" {
		home = path.Join(home, config.Name+"-"+config.Version)
	}
	local := path.Join(home, config.Name)
	_, err := b.fs.stat(local)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		_, files, relative, splitErr := b.fs.split(local)
		return files, relative, cmp.Or(err, splitErr)
	case config.Repo == "":
		return nil, "", fmt.Errorf("no repo specified for pull, no chart found at '%s'", local)
	}
	constraint := config.Version
	if constraint == "" && config.Devel {
		constraint = ">0.0.0-0"
	}
	files, err := b.fetcher.Chart(config.Repo, config.Name, constraint)
	return files, ".", err
}

// chartValues starts from valuesFile, or from the chart's default values in text if there is none. It merges in
// valuesInline and then additionalValuesFiles.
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

func mergeInline(fileText []byte, inlineValues map[string]any, mode string) ([]byte, error) {
	merged, err := kyaml.FromMap(inlineValues)
	if err != nil {
		return nil, err
	}
	file, err := kyaml.Parse(string(fileText))
	switch {
	case mode != "" && mode != "override" && mode != "merge" && mode != "replace":
		return nil, errors.New("valuesMerge must be one of [merge override replace]")
	case mode == "replace" || errors.Is(err, io.EOF):
		err = nil
	case err != nil:
	case mode == "merge":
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

// annotateAsHelmGenerated marks objects as coming from a chart, so that the library does not change their namespaces.
func annotateAsHelmGenerated(documents []helm.Document) ([]byte, error) {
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
