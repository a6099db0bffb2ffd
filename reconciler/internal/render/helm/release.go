package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// ReleaseOptions are the arguments of [RenderRelease].
type ReleaseOptions struct {
	Release     Release
	Environment Environment
	// Version, if set, replaces the version in Chart.yaml.
	Version string
	// Reuse, if set, is the release whose values are reused, as with --reuse-values.
	Reuse      *StoredValues
	PostRender PostRender
	// Lookups are the answers to the template function lookup that are known so far. See [Rendered].
	Lookups []Lookup
	// CRDsOnly runs no template, and returns only the CRDs.
	CRDsOnly bool
}

// StoredValues are the parts of a stored release that hold values, as JSON.
type StoredValues struct {
	Chart, Config []byte
}

// Rendered is what an install or upgrade stores and applies.
type Rendered struct {
	StoredValues
	Manifest, Notes string
	Hooks           []*release.Hook
	// CRDs are the files in the crds folders of the chart and of its enabled subcharts.
	CRDs []Document
	// Files maps the name in a "# Source:" comment, or a hook's path, to the template's path in the chart's tree.
	Files map[string]string

	// Unanswered has the calls of lookup that the options do not answer. Each of them found nothing. Unless that is
	// what the cluster would say, render again with their answers. It is set even if the render failed.
	Unanswered []LookupQuery
	// AbsentAPIs has the API versions that templates asked .Capabilities for, and that the options lack.
	AbsentAPIs []string
	Notices    []string
	// UsedSeed is true if the result depends on the seed or the time in the options.
	UsedSeed bool
	// APIUse is set by package guard, even if the render failed.
	APIUse render.APIUse
}

// RenderRelease renders the chart in a directory, which must include its subcharts, as Helm's library does for an
// install or an upgrade. The error is a [*render.Error].
func RenderRelease(files filetree.FS, dir string, options ReleaseOptions, fetcher render.Fetcher) (Rendered, error) {
	loaded, err := Load(files, dir)
	if err != nil {
		return Rendered{}, render.NewError(render.TemplateFailed, err)
	}
	if options.Version != "" {
		loaded.root.Metadata.Version = options.Version
	}
	if options.CRDsOnly {
		if err := chartutil.ProcessDependencies(loaded.root, common.Values(options.Release.Values)); err != nil {
			return Rendered{}, render.NewError(render.TemplateFailed, fmt.Errorf("failed to process chart dependencies: %w", err))
		}
		return Rendered{CRDs: loaded.crds()}, nil
	}
	templater, cluster := NewTemplater(options.Environment, fetcher), &lookups{known: options.Lookups}
	rendered, err := templater.renderRelease(loaded, options, cluster)
	rendered.Unanswered, rendered.AbsentAPIs = cluster.unanswered, templater.AbsentAPIs()
	rendered.Notices, rendered.UsedSeed = templater.notices, templater.seeded.used
	return rendered, err
}

func (t *Templater) renderRelease(loaded *Chart, options ReleaseOptions, cluster *lookups) (rendered Rendered, err error) {
	if options.Reuse != nil {
		if options.Release.Values, err = options.Reuse.mergeInto(loaded.root, options.Release.Values); err != nil {
			return Rendered{}, render.NewError(render.InvalidValues, fmt.Errorf("failed to rebuild old values: %w", err))
		}
	}
	if len(options.Release.Values) > 0 {
		if rendered.Config, err = json.Marshal(options.Release.Values); err != nil {
			return Rendered{}, render.NewError(render.InvalidValues, err)
		}
	}
	output, err := t.runTemplates(loaded.root, options.Release, cluster)
	if err != nil {
		return Rendered{}, templateError(loaded, err)
	}
	rendered.Notes = strings.ToValidUTF8(output[path.Join(loaded.root.Name(), "templates", "NOTES.txt")], "\uFFFD")
	maps.DeleteFunc(output, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	if output, err = options.PostRender.run(output); err != nil {
		failed := templateError(loaded, err)
		failed.Failure = render.PostRenderFailed
		return Rendered{}, failed
	}
	hooks, manifests, err := releaseutil.SortManifests(output, nil, releaseutil.InstallOrder)
	if err != nil {
		return Rendered{}, templateError(loaded, err)
	}
	if rendered.Chart, err = json.Marshal(loaded.root); err != nil {
		return Rendered{}, render.NewError(render.TemplateFailed, err)
	}
	rendered.Manifest, rendered.Hooks = joinManifests(manifests), hooks
	rendered.CRDs, rendered.Files = loaded.crds(), loaded.filePaths()
	return rendered, nil
}

// runTemplates returns the output of each template, by its name.
func (t *Templater) runTemplates(loaded *chart.Chart, r Release, cluster *lookups) (map[string]string, error) {
	dot, err := t.prepare(loaded, r)
	if err != nil {
		return nil, err
	}
	defer t.watchCapabilities(loaded, dot)()
	functions := t.seeded.functions()
	functions["lookup"] = cluster.lookup
	output, err := engine.Engine{CustomTemplateFuncs: functions}.Render(loaded, dot)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(output)) {
		if err := yamltext.Check([]byte(output[name])); err != nil && !strings.HasSuffix(name, "NOTES.txt") {
			return nil, fmt.Errorf("YAML parse error on %s: %w", name, err)
		}
	}
	return output, nil
}

// mergeInto returns the stored release's values, overridden by new ones. It also replaces the chart's defaults with all
// the values that the stored release was rendered with.
func (s StoredValues) mergeInto(loaded *chart.Chart, values Values) (Values, error) {
	var oldChart chart.Chart
	var oldValues map[string]any
	err := json.Unmarshal(s.Chart, &oldChart)
	if err == nil && len(s.Config) > 0 {
		err = json.Unmarshal(s.Config, &oldValues)
	}
	if err == nil {
		loaded.Values, err = commonutil.CoalesceValues(&oldChart, oldValues)
	}
	return commonutil.CoalesceTables(values, oldValues), err
}

func (c *Chart) crds() []Document {
	paths := c.filePaths()
	var documents []Document
	for _, crd := range c.root.CRDObjects() {
		documents = append(documents, Document{Source: crd.Name, File: paths[filepath.ToSlash(crd.Filename)], Text: string(crd.File.Data)})
	}
	return documents
}

const sourceComment = "---\n# Source: "

func joinManifests(manifests []releaseutil.Manifest) string {
	var text strings.Builder
	for _, m := range manifests {
		text.WriteString(sourceComment + m.Name + "\n" + m.Content + "\n")
	}
	return text.String()
}

// Documents returns the documents of the manifest, followed by the hooks.
func (r Rendered) Documents() []Document {
	var documents []Document
	for _, part := range strings.Split("\n"+r.Manifest, "\n"+sourceComment)[1:] {
		source, text, _ := strings.Cut(part, "\n")
		documents = append(documents, Document{Source: source, File: r.Files[source], Text: text + "\n"})
	}
	for _, hook := range r.Hooks {
		documents = append(documents, Document{Source: hook.Path, File: r.Files[hook.Path], Text: hook.Manifest})
	}
	return documents
}
