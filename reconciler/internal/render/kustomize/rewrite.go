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
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// kustomization returns what the library is to read in place of a directory's kustomization.
func (b *build) kustomization(dir string, text []byte) ([]byte, error) {
	rewritten, err := b.rewrite(dir, text)
	b.fault = cmp.Or(b.fault, err)
	return rewritten, err
}

func (b *build) rewrite(dir string, text []byte) ([]byte, error) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return text, nil // the library refuses it too, and says where it was included from
	}
	k.FixKustomization()
	if b.Edits != nil && b.isTop(dir) {
		if err := edit(&k, *b.Edits, func(name string) bool { return b.view.Exists(path.Join(dir, name)) }); err != nil {
			return nil, err
		}
	}
	if k.CheckEmpty() != nil {
		return text, nil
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
	// An empty list of resources is what tells a deliberately empty kustomization from an empty file.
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
	top, err := b.view.stat(b.top)
	return err == nil && top.Path == dir
}

// replaceRemotes takes out of a kustomization its remote bases, its charts and its plugin configurations.
func (b *build) replaceRemotes(dir string, k *types.Kustomization) error {
	namespace := cmp.Or(k.Namespace, b.namespaces[dir])
	for _, entries := range [][]string{k.Resources, k.Components} {
		for i := range entries {
			var err error
			if entries[i], err = b.localEntry(dir, entries[i]); err != nil {
				return err
			}
			b.namespaces[path.Join(dir, entries[i])] = namespace
		}
	}
	var charts []chartRequest
	for _, chart := range k.HelmCharts {
		chart.Namespace = cmp.Or(chart.Namespace, namespace)
		charts = append(charts, chartRequest{HelmGlobals: *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), HelmChart: chart})
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
	for _, entries := range []*[]string{&k.Generators, &k.Transformers, &k.Validators} {
		inline, more, err := b.inlinePlugins(dir, *entries)
		if err != nil {
			return err
		}
		*entries, charts = inline, append(charts, more...)
	}
	for _, chart := range charts {
		text, err := b.inflate(dir, chart)
		if err != nil {
			return fmt.Errorf("helm chart %s: %w", chart.Name, err)
		}
		k.Resources = append(k.Resources, b.view.add(dir, text))
	}
	return nil
}

// namesFiles reports whether a field, in a kustomization or a built-in plugin's
// configuration, holds files. The library matches field names in any case.
func namesFiles(field string) bool {
	fields := []string{"path", "paths", "files", "env", "envs", "crds", "configurations", "patchesStrategicMerge", "targetFilePath"}
	return slices.ContainsFunc(fields, func(name string) bool { return strings.EqualFold(name, field) })
}

// fetchFiles replaces each URL that stands for a file by the name of a local copy.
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
		if err := yamltext.Check([]byte(value)); err != nil { // it may be an inline patch
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		key, url := "", value
		if strings.EqualFold(field, "files") {
			key = path.Base(value) + "="
			if name, source, named := strings.Cut(value, "="); named {
				key, url = name+"=", source
			}
		}
		if namesFiles(field) && remote.IsHTTP(url) {
			content, err := b.outside.Get(url)
			return key + b.view.add(dir, content), err
		}
	}
	return value, nil
}
