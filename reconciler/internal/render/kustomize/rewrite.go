package kustomize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// rewriteKustomization returns the text that the library reads in place of a directory's kustomization.
func (b *build) rewriteKustomization(dir string, text []byte) ([]byte, error) {
	rewritten, err := b.rewrite(dir, text)
	b.rewriteErr = cmp.Or(b.rewriteErr, err)
	return rewritten, err
}

func (b *build) rewrite(dir string, text []byte) ([]byte, error) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return text, nil // the library rejects it too, and its error says where it was included from
	}
	k.FixKustomization()
	if b.isTop(dir) {
		if err := b.applyEdits(&k, dir, text); err != nil {
			return nil, err
		}
	}
	if k.CheckEmpty() != nil {
		return text, nil
	}
	if b.DecryptSources {
		b.decryptSources(dir, &k)
	}
	b.customSchema = b.customSchema || len(k.OpenAPI) > 0
	//nolint:staticcheck // the library prints a warning for the old field, which means the same as the new
	if old := k.CommonLabels; old != nil {
		if len(old) > 0 {
			k.Labels = append(k.Labels, types.Label{Pairs: old, IncludeSelectors: true})
		}
		k.CommonLabels = nil //nolint:staticcheck // as above
	}
	if err := b.replaceRemotes(dir, &k); err != nil {
		return nil, err
	}
	// An empty list of resources distinguishes a deliberately empty kustomization from an empty file.
	fields := map[string]any{"resources": []any{}}
	text, err := json.Marshal(k)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err == nil {
		err = b.fetchFiles(dir, fields)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func (b *build) isTop(dir string) bool {
	top, err := b.fs.stat(b.topDir)
	return err == nil && top.Path == dir
}

// replaceRemotes replaces a kustomization's remote bases and charts with local files, and inlines its plugin
// configurations.
func (b *build) replaceRemotes(dir string, k *types.Kustomization) error {
	namespace := cmp.Or(k.Namespace, b.namespaces[dir])
	for _, entry := range k.Resources {
		b.addReference(dir, entry)
	}
	for _, entries := range [][]string{k.Resources, k.Components} {
		for i := range entries {
			var err error
			if entries[i], err = b.localEntry(dir, entries[i]); err != nil {
				return err
			}
			b.namespaces[path.Join(dir, entries[i])] = namespace
		}
	}
	charts := b.takeCharts(k, namespace)
	for _, entries := range []*[]string{&k.Generators, &k.Transformers, &k.Validators} {
		plugins, err := b.inlinePlugins(dir, *entries, entries == &k.Generators)
		if err != nil {
			return err
		}
		*entries, charts, k.Resources = plugins.inline, append(charts, plugins.charts...), append(k.Resources, plugins.resources...)
	}
	for _, chart := range charts {
		resources, err := b.inflate(dir, chart)
		if err != nil {
			return fmt.Errorf("helm chart %s: %w", chart.Name, err)
		}
		if err := checkGeneratorTargets(k, resources); err != nil {
			return err
		}
		text, err := resources.AsYaml()
		if err != nil {
			return err
		}
		k.Resources = append(k.Resources, b.fs.addFile(dir, text))
	}
	return nil
}

// takeCharts moves the charts out of a kustomization. For Flux they stay, so that the library, which never has Helm
// enabled, refuses them in its own words.
func (b *build) takeCharts(k *types.Kustomization, namespace string) (charts []chartConfig) {
	if b.Overlay != nil {
		return nil
	}
	for _, chart := range k.HelmCharts {
		chart.Namespace = cmp.Or(chart.Namespace, namespace)
		charts = append(charts, chartConfig{HelmGlobals: *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), HelmChart: chart})
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	return charts
}

// isFileField reports whether a field of a kustomization, or of a built-in plugin's configuration, holds file names.
// It ignores case, as the library does.
func isFileField(field string) bool {
	fields := []string{"path", "paths", "files", "env", "envs", "crds", "configurations", "patchesStrategicMerge", "targetFilePath"}
	return slices.ContainsFunc(fields, func(name string) bool { return strings.EqualFold(name, field) })
}

// fetchFiles downloads each URL in a file field, and replaces the URL with the name of the local copy.
func (b *build) fetchFiles(dir string, fields map[string]any) error {
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		var err error
		if fields[field], err = b.fetchField(dir, field, fields[field]); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) fetchField(dir, field string, value any) (any, error) {
	switch value := value.(type) {
	case map[string]any:
		return value, b.fetchFiles(dir, value)
	case []any:
		for i := range value {
			var err error
			if value[i], err = b.fetchField(dir, field, value[i]); err != nil {
				return nil, err
			}
		}
	case string:
		if err := yamltext.Check([]byte(value)); err != nil { // the string may be an inline patch
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		key, url := "", value
		if strings.EqualFold(field, "files") {
			key = path.Base(value) + "="
			if name, source, named := strings.Cut(value, "="); named {
				key, url = name+"=", source
			}
		}
		if isFileField(field) && fetch.IsHTTP(url) {
			content, err := b.fetcher.Get(url)
			return key + b.fs.addFile(dir, content), err
		} else if isFileField(field) {
			b.addReference(dir, url)
		}
	}
	return value, nil
}
