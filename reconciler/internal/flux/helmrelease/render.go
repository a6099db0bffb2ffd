package helmrelease

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fxamacker/cbor/v2"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// helmVersion is what charts see. helm-controller embeds Helm 4.2.2, and does not give it its patch version.
const helmVersion = "v4.2"

// CRDs implements [action.Chart].
func (p *pass) CRDs() ([]helm.Document, error) { return p.chart.crds() }

// Render implements [action.Chart]. Each render gets other random values, as it does in Helm.
func (p *pass) Render(revision action.Revision) (helm.Rendered, error) {
	seed := strconv.FormatUint(p.Host.Rand("helm-release", p.Ref.String()), 16)
	rendered, err := p.chart.render(p.cluster, revision, helm.Environment{Seed: seed, Now: p.Now()})
	for _, notice := range p.chart.notices {
		p.Notice(notice)
	}
	return rendered, err
}

func (c *chart) crds() ([]helm.Document, error) {
	if err := c.load(); err != nil || !mayHaveCRDs(c.files) {
		return nil, err
	}
	rendered, err := c.run(helm.ReleaseOptions{CRDsOnly: true, Release: helm.Release{Values: c.values}})
	return rendered.CRDs, err
}

func mayHaveCRDs(files filetree.FS) bool {
	entries, _ := files.ReadDir(".") // Chart.yaml was read from it
	return slices.ContainsFunc(entries, func(entry filetree.Entry) bool { return entry.Name() == "crds" || entry.Name() == "charts" })
}

// render renders the chart for a cluster. It renders again for as long as a lookup finds something new.
func (c *chart) render(cluster target.Client, revision action.Revision, environment helm.Environment) (helm.Rendered, error) {
	if err := c.load(); err != nil {
		return helm.Rendered{}, err
	}
	environment.HelmVersion = helmVersion
	options := helm.ReleaseOptions{
		Environment: environment, Version: c.metadata.Version, Reuse: revision.Reuse, PostRender: postRenderOf(c.object),
		Release: helm.Release{
			Name: releaseName(c.object), Namespace: c.object.GetReleaseNamespace(), Revision: revision.Version, IsUpgrade: revision.IsUpgrade, Values: c.values,
			KubeVersion: cluster.Version(), APIVersions: append(cluster.APIVersions(), c.extraAPIs...), OnlyAPIVersions: true,
			SkipSchemaValidation: c.object.GetInstall().DisableSchemaValidation,
		},
	}
	if revision.IsUpgrade {
		options.Release.SkipSchemaValidation = c.object.GetUpgrade().DisableSchemaValidation
	}
	for round := 1; ; round++ {
		rendered, err := c.run(options)
		if round > maxLookupRounds || len(options.Lookups)+len(rendered.Unanswered) > maxLookups {
			c.notices = append(c.notices, fmt.Sprintf("chart %s calls lookup more often than is modelled, so some calls found nothing", c.metadata.Name))
		} else if answers, found := lookUpAll(cluster, rendered.Unanswered); found {
			options.Lookups = append(options.Lookups, answers...)
			continue
		}
		c.notices = append(c.notices, rendered.Notices...)
		return rendered, c.locate(err)
	}
}

// locate gives the error of a render the path that its file has in git.
func (c *chart) locate(err error) error {
	failed, ok := errors.AsType[*render.Error](err)
	if !ok {
		return err
	}
	located := *failed // the original is shared
	if located.File = c.pathInGit(failed.File); located.File == "" {
		located.Line = 0
	}
	return &located
}

func postRenderOf(hr *helmv2.HelmRelease) helm.PostRender {
	steps := helm.PostRender{Hooks: helm.HookStrategy(hr.Spec.PostRenderStrategy)}
	for _, renderer := range hr.Spec.PostRenderers {
		if renderer.Kustomize != nil {
			steps.Overlays = append(steps.Overlays, overlayOf(*renderer.Kustomize))
		}
	}
	if common := hr.Spec.CommonMetadata; common != nil {
		steps.Labels, steps.Annotations = common.Labels, common.Annotations
	}
	steps.Labels = labels.Merge(steps.Labels, action.OriginLabels(hr))
	return steps
}

func overlayOf(spec helmv2.Kustomize) (overlay helm.Overlay) {
	for _, image := range spec.Images {
		overlay.Images = append(overlay.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	for _, patch := range spec.Patches {
		converted := types.Patch{Patch: patch.Patch}
		if t := patch.Target; t != nil {
			id := resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Namespace: t.Namespace, Name: t.Name}
			converted.Target = &types.Selector{ResId: id, LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector}
		}
		overlay.Patches = append(overlay.Patches, converted)
	}
	return overlay
}

type renderResult struct {
	rendered helm.Rendered
	err      error
	// apiVersions are those that it was rendered with.
	apiVersions []string
}

// renders has the results of all worlds, by a hash of everything that they depend on, apart from the API versions.
var renders = lru.New[[sha256.Size]byte, renderResult](128 << 20)

// sortedCBOR tells 1 from 1.0, which JSON does not and a template does.
var sortedCBOR, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, Time: cbor.TimeRFC3339Nano}.EncMode()

// run renders once, in a worker. The result is shared.
func (c *chart) run(options helm.ReleaseOptions) (helm.Rendered, error) {
	inputs := options
	inputs.Environment, inputs.Release.APIVersions = helm.Environment{}, nil
	encoded, _ := sortedCBOR.Marshal([]any{c.files.Hash(), inputs}) // plain data always encodes
	anySeed := sha256.Sum256(encoded)
	thisSeed := sha256.Sum256(fmt.Append(anySeed[:], options.Environment.Seed, options.Environment.Now.UnixNano()))
	for _, key := range [][sha256.Size]byte{anySeed, thisSeed} {
		if known, ok := renders.Get(key); ok && shortcuts.Enabled() && known.rendered.APIUse.Same(known.apiVersions, options.Release.APIVersions) {
			return known.rendered, known.err
		}
	}
	result := renderResult{apiVersions: options.Release.APIVersions}
	source := c.env.Guarded(c.files, ".")
	fetcher := &watchedFetcher{Fetcher: source.Fetcher}
	source.Fetcher = fetcher
	c.env.Host.Unlocked(func() { result.rendered, result.err = source.HelmRelease(options) })
	if failed, _ := errors.AsType[*render.Error](result.err); !fetcher.used && (failed == nil || failed.Failure != render.Unfinished) {
		key := anySeed
		if result.rendered.UsedSeed {
			key = thisSeed
		}
		renders.Put(key, result, sizeOf(result.rendered))
	}
	return result.rendered, result.err
}

func sizeOf(rendered helm.Rendered) int {
	size := 1024 + len(rendered.Chart) + len(rendered.Config) + len(rendered.Manifest)
	for _, crd := range rendered.CRDs {
		size += len(crd.Text)
	}
	for _, hook := range rendered.Hooks {
		size += len(hook.Manifest)
	}
	return size
}

// watchedFetcher notes whether a render has downloaded a schema. Its result then depends on more than its options.
type watchedFetcher struct {
	render.Fetcher
	used bool
}

func (f *watchedFetcher) Get(url string) ([]byte, error) {
	f.used = true
	return f.Fetcher.Get(url)
}
