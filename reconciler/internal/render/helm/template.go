// Package helm does what helm template does, with charts read from a tree of
// files, and with chance and time supplied by the caller.
package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const (
	// helmVersion is the one that Argo CD ships with.
	helmVersion   = "v4.2.1"
	maxOutputSize = 100 << 20
)

// Outside is what a render may ask for beyond its own files.
type Outside interface {
	// Chart downloads the highest version of a chart that meets a constraint.
	// The repository may be an alias, such as "@stable".
	Chart(repository, name, constraint string) (*tree.Tree, error)
	// Get downloads a file.
	Get(url string) ([]byte, error)
	// Notice says that something was left out.
	Notice(text string)
}

// Release holds the arguments of helm template.
type Release struct {
	Name, Namespace string
	Values          map[string]any
	KubeVersion     string
	APIVersions     []string

	IncludeCRDs, SkipTests, SkipHooks, SkipSchemaValidation bool
}

// Document is the text of one template's object, or of a file of CRDs.
type Document struct {
	// Source is as in Helm's own comments: "shop/templates/web.yaml".
	Source string
	Text   string
}

// Template renders a chart, which it uses up. CRDs come first and hooks last.
func Template(ctx context.Context, loaded *chart.Chart, r Release, chance *Chance, outside Outside) ([]Document, error) {
	values, err := r.prepare(loaded, outside)
	if err != nil {
		return nil, err
	}
	documents, err := r.render(ctx, loaded, values, chance)
	if err != nil {
		return nil, fmt.Errorf("%w\n\nUse --debug flag to render out invalid YAML", err)
	}
	return documents, nil
}

// prepare checks the release, settles which subcharts are on, and returns what templates see as their dot.
func (r Release) prepare(loaded *chart.Chart, outside Outside) (common.Values, error) {
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s charts are not installable", kind)
	}
	if missing := missingDependencies(loaded); len(missing) > 0 {
		return nil, fmt.Errorf("found in Chart.yaml, but missing in charts/ directory: %s", strings.Join(missing, ", "))
	}
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name check failed: release name %q: %w", r.Name, err)
	}
	if err := chartutil.ProcessDependencies(loaded, r.Values); err != nil {
		return nil, fmt.Errorf("chart dependencies processing failed: %w", err)
	}
	capabilities, err := r.capabilities()
	if err != nil {
		return nil, err
	}
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, capabilities.KubeVersion.Version)
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	// Helm's own validation would follow a schema's references to any file or host.
	dot, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, r.Values, options, capabilities, true)
	if err != nil || r.SkipSchemaValidation {
		return dot, err
	}
	values, err := dot.Table("Values")
	if err != nil {
		return nil, err
	}
	if faults := validate(loaded, values, outside); faults != "" {
		return nil, fmt.Errorf("values don't meet the specifications of the schema(s) in the following chart(s):\n%s", strings.TrimSpace(faults))
	}
	return dot, nil
}

func (r Release) capabilities() (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.HelmVersion.Version = helmVersion
	// Helm lists its built-in versions in map order.
	capabilities.APIVersions = append(slices.Sorted(slices.Values(capabilities.APIVersions)), r.APIVersions...)
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("invalid kube version '%s': %w", r.KubeVersion, err)
		}
		capabilities.KubeVersion = *version
	}
	return capabilities, nil
}

func (r Release) render(ctx context.Context, loaded *chart.Chart, dot common.Values, chance *Chance) ([]Document, error) {
	functions := boundedFunctions(ctx)
	maps.Copy(functions, chance.functions())
	files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, loaded, dot)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if size += len(files[name]); strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		} else if err := yamltext.Check([]byte(files[name])); err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", name, err)
		}
	}
	if size > maxOutputSize {
		return nil, &limit.SizeError{What: "the chart's output", Size: maxOutputSize}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	return r.documents(loaded, manifests, hooks), nil
}

// documents end as they do in Helm's output, because the value of a block
// scalar at the end of one depends on the line breaks that follow it.
func (r Release) documents(loaded *chart.Chart, manifests []releaseutil.Manifest, hooks []*release.Hook) []Document {
	var documents []Document
	if r.IncludeCRDs {
		for _, crd := range loaded.CRDObjects() {
			documents = append(documents, Document{filepath.ToSlash(crd.Filename), string(crd.File.Data) + "\n"})
		}
	}
	for _, m := range manifests {
		documents = append(documents, Document{m.Name, m.Content + "\n"})
	}
	if last := len(documents) - 1; last >= 0 {
		documents[last].Text = strings.TrimRightFunc(documents[last].Text, unicode.IsSpace) + "\n"
	}
	for _, hook := range hooks {
		if skipped := r.SkipHooks || r.SkipTests && slices.Contains(hook.Events, release.HookTest); !skipped {
			documents = append(documents, Document{hook.Path, hook.Manifest + "\n"})
		}
	}
	return documents
}
