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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// inlinedPlugins takes the place of a list of generators, transformers or validators.
type inlinedPlugins struct {
	// inline has the configurations of built-in plugins, for the library to run.
	inline []string
	charts []chartConfig
	// resources has the files in which the output of other plugins was placed.
	resources []string
}

// inlinePlugins replaces a list of plugins with their inline configurations, so that the library runs only plugins that
// were checked here.
func (b *build) inlinePlugins(dir string, entries []string, areGenerators bool) (*inlinedPlugins, error) {
	plugins := &inlinedPlugins{}
	for _, entry := range entries {
		configurations, err := b.readPluginConfigs(dir, entry)
		if err != nil {
			return nil, fmt.Errorf("accumulating resources from '%s': %w", fetch.Redact(entry), err)
		}
		for _, configuration := range configurations.Resources() {
			if areGenerators && b.Flags.EnablePlugins && isSopsGenerator(configuration) {
				err = b.addSopsGenerator(plugins, dir, entry, configuration)
			} else {
				err = b.addBuiltinPlugin(plugins, dir, configuration)
			}
			if err != nil && areGenerators && !b.Flags.EnablePlugins {
				return nil, fmt.Errorf("loading generator plugins: failed to load generator: %w", err)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return plugins, nil
}

func (b *build) addBuiltinPlugin(plugins *inlinedPlugins, dir string, configuration *resource.Resource) error {
	text, err := b.builtinPluginConfig(dir, configuration)
	if err != nil {
		return err
	}
	if configuration.GetKind() != "HelmChartInflationGenerator" {
		plugins.inline = append(plugins.inline, string(text))
		return nil
	}
	var chart chartConfig
	err = json.Unmarshal(text, &chart)
	plugins.charts = append(plugins.charts, chart)
	return err
}

// builtinPluginConfig returns a plugin's configuration as JSON, with its URLs replaced by local copies. It returns an
// error for a plugin that is not built in.
func (b *build) builtinPluginConfig(dir string, configuration *resource.Resource) ([]byte, error) {
	kind := configuration.GetKind()
	switch {
	case configuration.GetApiVersion() == konfig.BuiltinPluginApiVersion:
	case b.Flags.EnablePlugins:
		return nil, fetch.Missingf(fetch.Plugin, kind, "the Kustomize plugin %s is never run by gitopsim", kind)
	default:
		return nil, render.NewError(render.PluginsDisabled, types.NewErrOnlyBuiltinPluginsAllowed(kind))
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

// readPluginConfigs reads the configurations in an entry, which is inline YAML, a file or a directory.
func (b *build) readPluginConfigs(dir, entry string) (resmap.ResMap, error) {
	factory := resmap.NewFactory(provider.NewDepProvider().GetResourceFactory())
	if inline, err := factory.NewResMapFromBytes([]byte(entry)); err == nil {
		return inline, nil
	}
	entry, err := b.localEntry(dir, entry)
	if err != nil {
		return nil, err
	}
	if location := path.Join(dir, entry); b.fs.IsDir(location) {
		return b.buildPluginDir(location)
	}
	text, err := b.load(dir, entry)
	if err != nil {
		return nil, err
	}
	return factory.NewResMapFromBytes(text)
}

// buildPluginDir builds a directory of plugin configurations. They often have the local-config annotation, which would
// drop them from the output, so the directory is built through a wrapper that sets the annotation to false.
func (b *build) buildPluginDir(location string) (resmap.ResMap, error) {
	resolved, err := b.fs.stat(location)
	if err != nil {
		return nil, err
	}
	if b.pluginDirs[resolved.Path] {
		return nil, fmt.Errorf("cycle detected: '%s' is among its own plugins", location)
	}
	b.pluginDirs[resolved.Path] = true
	defer delete(b.pluginDirs, resolved.Path)
	text, err := json.Marshal(types.Kustomization{
		Resources:         []string{".." + location},
		CommonAnnotations: map[string]string{konfig.IgnoredByKustomizeAnnotation: "false"},
	})
	if err != nil {
		return nil, err
	}
	wrapper, err := filetree.FromFiles(map[string]filetree.Content{konfig.DefaultKustomizationFileName(): {Data: text}})
	if err != nil {
		return nil, err
	}
	return b.run(b.fs.mount(wrapper), krusty.ReorderOptionNone)
}

// load reads a file that a kustomization refers to, under the build's load restrictions.
func (b *build) load(dir, name string) ([]byte, error) {
	if fetch.IsHTTP(name) {
		return b.fetcher.Get(name)
	}
	entry, err := b.fs.stat(absolutePath(dir, name))
	if err == nil {
		err = b.checkLoadRestrictions(dir, entry.Path)
	}
	if err != nil {
		return nil, err
	}
	return b.fs.ReadFile(entry.Path)
}

func (b *build) checkLoadRestrictions(dir, file string) error {
	if !b.Flags.NoLoadRestrictions && !isUnder(file, dir) {
		return render.NewError(render.LoadRestricted, fmt.Errorf("security; file '%s' is not in or below '%s'", file, dir))
	}
	return nil
}

func absolutePath(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func isUnder(name, dir string) bool { return len(name) > len(dir) && name[:len(dir)+1] == dir+"/" }
