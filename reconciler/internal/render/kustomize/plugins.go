package kustomize

import (
	"encoding/json"
	"fmt"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// inlinePlugins writes out the configurations behind a list of generators,
// transformers or validators, so that the library runs only what was looked at
// here. Those that ask for a chart are returned apart.
func (b *build) inlinePlugins(dir string, entries []string) (inline []string, charts []chartRequest, err error) {
	for _, entry := range entries {
		configurations, err := b.configurations(dir, entry)
		if err != nil {
			return nil, nil, fmt.Errorf("accumulating resources from '%s': %w", remote.Redact(entry), err)
		}
		for _, configuration := range configurations.Resources() {
			text, err := b.vetted(dir, configuration)
			if err != nil {
				return nil, nil, err
			}
			if configuration.GetKind() != "HelmChartInflationGenerator" {
				inline = append(inline, string(text))
				continue
			}
			var chart chartRequest
			if err := json.Unmarshal(text, &chart); err != nil {
				return nil, nil, err
			}
			charts = append(charts, chart)
		}
	}
	return inline, charts, nil
}

// vetted returns a built-in plugin's configuration with its files at hand.
func (b *build) vetted(dir string, configuration *resource.Resource) ([]byte, error) {
	kind := configuration.GetKind()
	switch {
	case configuration.GetApiVersion() == konfig.BuiltinPluginApiVersion:
	case b.plugins:
		return nil, remote.Missingf(remote.Plugin, kind, "the Kustomize plugin %s is never run by gitopsim", kind)
	default:
		return nil, types.NewErrOnlyBuiltinPluginsAllowed(kind)
	}
	fields, err := configuration.Map()
	if err == nil && kind != "HelmChartInflationGenerator" {
		err = b.fetchFiles(dir, fields)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// configurations reads an entry, which is YAML, a file or a directory.
func (b *build) configurations(dir, entry string) (resmap.ResMap, error) {
	factory := resmap.NewFactory(provider.NewDepProvider().GetResourceFactory())
	if inline, err := factory.NewResMapFromBytes([]byte(entry)); err == nil {
		return inline, nil
	}
	entry, err := b.localEntry(dir, entry)
	if err != nil {
		return nil, err
	}
	if location := path.Join(dir, entry); b.view.IsDir(location) {
		return b.gather(location)
	}
	text, err := b.load(dir, entry)
	if err != nil {
		return nil, err
	}
	return factory.NewResMapFromBytes(text)
}

// gather builds a directory of configurations. These are often marked as local,
// which would keep them out of the output, so a kustomization above unmarks them.
func (b *build) gather(location string) (resmap.ResMap, error) {
	actual, err := b.view.stat(location)
	if err != nil {
		return nil, err
	}
	if b.gathering[actual.Path] {
		return nil, fmt.Errorf("cycle detected: '%s' is among its own plugins", location)
	}
	b.gathering[actual.Path] = true
	defer delete(b.gathering, actual.Path)
	text, err := json.Marshal(types.Kustomization{
		Resources:         []string{".." + location},
		CommonAnnotations: map[string]string{konfig.IgnoredByKustomizeAnnotation: "false"},
	})
	if err != nil {
		return nil, err
	}
	above, err := tree.FromFiles(map[string]tree.Content{konfig.DefaultKustomizationFileName(): {Data: text}})
	if err != nil {
		return nil, err
	}
	return b.run(b.view.mount(above), krusty.ReorderOptionNone)
}

// load reads a file that a kustomization names, under the build's load restrictions.
func (b *build) load(dir, name string) ([]byte, error) {
	if remote.IsHTTP(name) {
		return b.outside.Get(name)
	}
	entry, err := b.view.stat(path.Join(dir, name))
	if err != nil {
		return nil, err
	}
	if b.restrictions == types.LoadRestrictionsRootOnly && !inside(entry.Path, dir) {
		return nil, fmt.Errorf("security; file '%s' is not in or below '%s'", entry.Path, dir)
	}
	return b.view.ReadFile(entry.Path)
}

func inside(name, dir string) bool { return len(name) > len(dir) && name[:len(dir)+1] == dir+"/" }
