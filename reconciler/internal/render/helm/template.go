package helm

import (
	"cmp"
	"errors"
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
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Templater renders the charts of one render. They draw from one random stream, in the order in which they are rendered.
type Templater struct {
	helmVersion string
	seeded      *seededFuncs
	fetcher     render.Fetcher
	notices     []string
	absentAPIs  []string
	apiUse      *render.APIUse
	used        bool
}

// NewTemplater returns a templater. The fetcher downloads the schemas that a values.schema.json refers to.
func NewTemplater(environment Environment, fetcher render.Fetcher) *Templater {
	return &Templater{
		helmVersion: environment.HelmVersion, seeded: newSeededFuncs(environment), fetcher: fetcher, apiUse: cmp.Or(environment.APIUse, &render.APIUse{}),
	}
}

// Result combines a render's manifests with the notices, and the use of the seed, of all its charts.
func (t *Templater) Result(manifests []render.Manifest) render.Result {
	return render.Result{Manifests: manifests, Notices: t.notices, UsedSeed: t.seeded.used, UsedHelm: t.used, AbsentAPIs: t.AbsentAPIs()}
}

// Document is one rendered manifest or hook, or one file of CRDs.
type Document struct {
	// Source is the file's name as in Helm's "# Source:" comments, such as "shop/templates/web.yaml".
	Source string
	// File is the path of that file in the chart's tree, or "" if it is in a downloaded or packaged subchart.
	File string
	Text string
}

// Template renders a loaded chart. It modifies the chart, which cannot be rendered again. CRDs come first and hooks
// last.
func (t *Templater) Template(loaded *Chart, r Release) ([]Document, error) {
	t.used = true
	loaded.logFilesUsed(r.Values)
	if err := checkInstallable(loaded.root); err != nil {
		return nil, err
	}
	values, err := t.prepare(loaded.root, r)
	if err != nil {
		return nil, err
	}
	documents, err := t.execute(loaded.root, r, values)
	if err != nil {
		return nil, fmt.Errorf("%w\n\nUse --debug flag to render out invalid YAML", err)
	}
	paths := loaded.filePaths()
	for i := range documents {
		documents[i].File = paths[documents[i].Source]
	}
	return documents, nil
}

// checkInstallable makes the checks of the helm program, which a controller that embeds Helm does not make.
func checkInstallable(loaded *chart.Chart) error {
	switch loaded.Metadata.APIVersion {
	case chart.APIVersionV1, chart.APIVersionV2:
	case "v3":
		return errors.New("invalid chart apiVersion")
	default:
		return errors.New("unsupported chart version")
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s charts are not installable", kind)
	}
	if missing := missingDependencies(loaded); len(missing) > 0 {
		return fmt.Errorf("found in Chart.yaml, but missing in charts/ directory: %s", strings.Join(missing, ", "))
	}
	return nil
}

// prepare validates the release, decides which subcharts are enabled, and returns the value of "." in templates.
func (t *Templater) prepare(loaded *chart.Chart, r Release) (common.Values, error) {
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name check failed: release name %q: %w", r.Name, err)
	}
	if err := chartutil.ProcessDependencies(loaded, common.Values(r.Values)); err != nil {
		return nil, fmt.Errorf("chart dependencies processing failed: %w", err)
	}
	capabilities, err := r.capabilities(t.helmVersion)
	if err != nil {
		return nil, err
	}
	if required := loaded.Metadata.KubeVersion; required != "" && !chartutil.IsCompatibleRange(required, capabilities.KubeVersion.String()) {
		return nil, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", required, capabilities.KubeVersion.Version)
	}
	options := common.ReleaseOptions{
		Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"),
		Revision: r.Revision, IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade,
	}
	// Skip Helm's schema validation, which would follow a schema's references to any file or host.
	dot, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, r.Values, options, capabilities, true)
	if err != nil || r.SkipSchemaValidation {
		return dot, err
	}
	values, err := dot.Table("Values")
	if err != nil {
		return nil, err
	}
	if violations := t.validateValues(loaded, values); violations != "" {
		return nil, fmt.Errorf("values don't meet the specifications of the schema(s) in the following chart(s):\n%s", strings.TrimSpace(violations))
	}
	return dot, nil
}

func (r Release) capabilities(helmVersion string) (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.HelmVersion.Version = helmVersion
	if r.OnlyAPIVersions {
		capabilities.APIVersions = nil
	}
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

func (t *Templater) execute(loaded *chart.Chart, r Release, dot common.Values) ([]Document, error) {
	defer t.watchCapabilities(loaded, dot)()
	files, err := engine.Engine{CustomTemplateFuncs: t.seeded.functions()}.Render(loaded, dot)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			delete(files, name)
		} else if err := yamltext.Check([]byte(files[name])); err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", name, err)
		}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	return r.documents(loaded, manifests, hooks), nil
}

// documents puts the output in Helm's order. Each document ends with the same line breaks as in Helm's output, because
// they are part of the value of a block scalar at its end.
func (r Release) documents(loaded *chart.Chart, manifests []releaseutil.Manifest, hooks []*release.Hook) []Document {
	var documents []Document
	if r.IncludeCRDs {
		for _, crd := range loaded.CRDObjects() {
			documents = append(documents, Document{Source: filepath.ToSlash(crd.Filename), Text: string(crd.File.Data) + "\n"})
		}
	}
	for _, m := range manifests {
		documents = append(documents, Document{Source: m.Name, Text: m.Content + "\n"})
	}
	if last := len(documents) - 1; last >= 0 {
		documents[last].Text = strings.TrimRightFunc(documents[last].Text, unicode.IsSpace) + "\n"
	}
	for _, hook := range hooks {
		if skipped := r.SkipHooks || r.SkipTests && slices.Contains(hook.Events, release.HookTest); !skipped {
			documents = append(documents, Document{Source: hook.Path, Text: hook.Manifest + "\n"})
		}
	}
	return documents
}
