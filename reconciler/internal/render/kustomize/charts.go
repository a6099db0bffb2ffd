package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// chartConfig is an entry of helmCharts, or a HelmChartInflationGenerator.
type chartConfig struct {
	types.HelmGlobals
	types.HelmChart
}

// inflate renders a chart, and returns objects that can be listed under resources.
func (b *build) inflate(dir string, config chartConfig) (resmap.ResMap, error) {
	if !b.Flags.EnableHelm {
		return nil, &render.Error{Failure: render.HelmDisabled, Message: "trouble configuring builtin HelmChartInflationGenerator: must specify --enable-helm"}
	}
	if config.ReleaseName != "" && config.NameTemplate != "" {
		return nil, errors.New("cannot set --name-template and also specify a name")
	}
	loaded, values, inTree, err := b.loadChart(dir, config)
	if err != nil {
		return nil, err
	}
	release := helm.Release{
		Name: cmp.Or(config.ReleaseName, config.NameTemplate, "release-name"), Namespace: config.Namespace, Revision: 1, Values: values,
		KubeVersion: cmp.Or(config.KubeVersion, b.KubeVersion), APIVersions: config.ApiVersions,
		IncludeCRDs: config.IncludeCRDs, SkipTests: config.SkipTests, SkipHooks: config.SkipHooks,
	}
	if len(release.APIVersions) == 0 {
		release.APIVersions = b.APIVersions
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

// checkGeneratorTargets refuses a generator that would merge into, or replace, an object from a chart of the same
// kustomization. Kustomize runs those generators before it renders the charts.
func checkGeneratorTargets(k *types.Kustomization, fromChart resmap.ResMap) error {
	check := func(kind string, generator types.GeneratorArgs) error {
		id := resid.NewResIdWithNamespace(resid.NewGvk("", "v1", kind), generator.Name, generator.Namespace)
		behavior := types.NewGenerationBehavior(generator.Behavior)
		if (behavior == types.BehaviorMerge || behavior == types.BehaviorReplace) && len(fromChart.GetMatchingResourcesByAnyId(id.Equals)) > 0 {
			return fmt.Errorf("merging from generator: id %#v does not exist; cannot merge or replace", id)
		}
		return nil
	}
	var err error
	for _, generator := range k.ConfigMapGenerator {
		err = cmp.Or(err, check("ConfigMap", generator.GeneratorArgs))
	}
	for _, generator := range k.SecretGenerator {
		err = cmp.Or(err, check("Secret", generator.GeneratorArgs))
	}
	return err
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
	load := func(name string) ([]byte, error) {
		// Kustomize unpacks a downloaded chart in chartHome, where a values file can then be found.
		location := absolutePath(dir, name)
		inChart, ok := strings.CutPrefix(location, config.location(dir)+"/")
		if !ok || fetch.IsHTTP(name) || b.fs.Exists(config.location(dir)) {
			return b.load(dir, name)
		}
		if err := b.checkLoadRestrictions(dir, location); err != nil {
			return nil, err
		}
		return files.ReadFile(inChart)
	}
	values, err = b.chartValues(dir, config, load)
	return loaded, values, files == b.fs.mounts[Root], err
}

// location returns the directory in which a chart is expected, and to which it would be downloaded.
func (c chartConfig) location(dir string) string {
	home := absolutePath(dir, cmp.Or(c.ChartHome, types.HelmDefaultHome))
	if c.Version != "" && c.Repo != "" {
		home = path.Join(home, c.Name+"-"+c.Version)
	}
	return path.Join(home, c.Name)
}

// findChart returns the tree and directory of a chart. It downloads the chart only if chartHome has no copy.
func (b *build) findChart(dir string, config chartConfig) (filetree.FS, string, error) {
	if config.Name == "" {
		return nil, "", errors.New("chart name cannot be empty")
	}
	local := config.location(dir)
	_, err := b.fs.stat(local)
	switch {
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, filetree.ErrOutside):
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

// chartValues starts from valuesFile, which defaults to the chart's values.yaml and must exist. It merges in
// valuesInline and then additionalValuesFiles. The function load reads the first file.
func (b *build) chartValues(dir string, chart chartConfig, load func(name string) ([]byte, error)) (helm.Values, error) {
	if !slices.Contains([]string{"", "merge", "override", "replace"}, chart.ValuesMerge) {
		return nil, errors.New("valuesMerge must be one of [merge override replace]")
	}
	var text []byte
	var err error
	if len(chart.ValuesInline) == 0 || chart.ValuesMerge != "replace" {
		if text, err = load(cmp.Or(chart.ValuesFile, path.Join(chart.location(dir), "values.yaml"))); err != nil {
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
		if fetch.IsHTTP(name) { // Kustomize gives it to helm as a path in the kustomization's directory
			return nil, fmt.Errorf("open %s: no such file or directory", path.Join(dir, fetch.Redact(name)))
		}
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
	case mode == "replace":
		err = nil
	case err != nil:
		err = fmt.Errorf("could not parse values file into rnode: %w", err)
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
func annotateAsHelmGenerated(documents []helm.Document) (resmap.ResMap, error) {
	var text strings.Builder
	for _, document := range documents {
		text.WriteString("---\n" + document.Text)
	}
	resources, err := resmap.NewFactory(provider.NewDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(text.String()))
	if err == nil {
		err = resources.AnnotateAll(konfig.HelmGeneratedAnnotation, "true")
	}
	return resources, err
}
