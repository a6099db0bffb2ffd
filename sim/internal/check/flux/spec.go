package flux

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

const (
	// systemName is what flux bootstrap calls Flux's namespace, the GitRepository of a cluster and its first Kustomization.
	systemName = "flux-system"

	groupSuffix = ".toolkit.fluxcd.io"
	sourceGroup = "source" + groupSuffix
)

var (
	kustomizationKind = schema.GroupKind{Group: "kustomize" + groupSuffix, Kind: "Kustomization"}
	releaseKind       = schema.GroupKind{Group: "helm" + groupSuffix, Kind: "HelmRelease"}
	gitKind           = schema.GroupKind{Group: sourceGroup, Kind: "GitRepository"}
	chartKind         = schema.GroupKind{Group: sourceGroup, Kind: "HelmChart"}
	externalKind      = schema.GroupKind{Group: sourceGroup, Kind: "ExternalArtifact"}
	generatorKind     = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
)

func isKustomization(ref apiserver.Ref) bool { return ref.GroupKind() == kustomizationKind }

func isRelease(ref apiserver.Ref) bool { return ref.GroupKind() == releaseKind }

func isApp(ref apiserver.Ref) bool { return isKustomization(ref) || isRelease(ref) }

func isSource(ref apiserver.Ref) bool {
	return ref.Group == sourceGroup || ref.GroupKind() == generatorKind
}

// reference is any of the references in Flux's kinds. Each sort sets only some of the fields.
type reference struct {
	APIVersion, Kind, Namespace, Name string
	// Key is that of a kubeconfig, and ValuesKey and TargetPath are for Helm values.
	Key, ValuesKey, TargetPath string
	Optional                   bool
}

// spec has the fields that a check looks at, of a Kustomization, a HelmRelease or a source. Unlike Flux's own types,
// it also reads an older API version, and a manifest whose variables have not been substituted.
type spec struct {
	// owner is the object whose spec this is.
	owner apiserver.Ref

	Suspend            bool
	DependsOn          []reference
	TargetNamespace    string
	ServiceAccountName string
	KubeConfig         struct{ SecretRef reference }

	// A Kustomization's fields.
	SourceRef      reference
	Path           string
	Components     []string
	Prune, Wait    bool
	DeletionPolicy string
	HealthChecks   []reference
	Ignore         []any
	Decryption     struct {
		Provider  string
		SecretRef reference
	}
	PostBuild struct {
		Substitute     map[string]any
		SubstituteFrom []reference
	}

	// A HelmRelease's fields. Chart.Spec also holds the spec of a HelmChart.
	Chart struct {
		Spec struct {
			Chart       string
			SourceRef   reference
			ValuesFiles []string
		}
	}
	ChartRef   reference
	ValuesFrom []reference
	Install    struct{ CreateNamespace bool }
	Test       struct{ Enable bool }

	DriftDetection struct {
		Mode   string
		Ignore []any
	}

	// A source's fields. Sources is an ArtifactGenerator's.
	URL       string
	Ref       struct{ Branch, Tag, SemVer, Name, Commit string }
	SecretRef reference
	Sources   []reference
	Artifacts []artifact
}

type artifact struct{ Name string }

// specOf reads the spec of an object, which may be nil. It leaves out the fields that have the wrong type, for the
// API server to refuse.
func specOf(ref apiserver.Ref, object apiserver.Object) spec {
	s := spec{owner: ref}
	if manifest, _ := object.(*unstructured.Unstructured); manifest != nil {
		fields, _ := manifest.Object["spec"].(map[string]any)
		fields = maps.Clone(fields)
		delete(fields, "values") // they can be long
		var into any = &s
		if ref.GroupKind() == chartKind {
			into = &s.Chart.Spec
		}
		if text, err := json.Marshal(fields); err == nil {
			_ = json.Unmarshal(text, into)
		}
	}
	return s
}

// resolve returns the object of a kind that one of the spec's references names.
func (s spec) resolve(kind schema.GroupKind, r reference) apiserver.Ref {
	return apiserver.RefIn(kind, cmp.Or(r.Namespace, s.owner.Namespace), r.Name)
}

func (s spec) secret(r reference) apiserver.Ref {
	return s.resolve(schema.GroupKind{Kind: "Secret"}, r)
}

// holder returns the ConfigMap or Secret that an entry of substituteFrom or valuesFrom names.
func (s spec) holder(r reference) apiserver.Ref { return s.resolve(schema.GroupKind{Kind: r.Kind}, r) }

// source returns the source that the spec names.
func (s spec) source() apiserver.Ref {
	return s.resolveSource(cmp.Or(s.SourceRef, s.ChartRef, s.Chart.Spec.SourceRef))
}

func (s spec) resolveSource(r reference) apiserver.Ref {
	return s.resolve(schema.GroupKind{Group: sourceGroup, Kind: r.Kind}, r)
}

// artifactSource returns the source whose artifact an app uses. That is a HelmChart if Flux creates one for the app.
func (s spec) artifactSource() apiserver.Ref {
	if s.Chart.Spec.Chart == "" {
		return s.source()
	}
	return apiserver.RefIn(chartKind, s.source().Namespace, s.owner.Namespace+"-"+s.owner.Name)
}

func (s spec) dependencies() (refs []apiserver.Ref) {
	for _, r := range s.DependsOn {
		refs = append(refs, s.resolve(s.owner.GroupKind(), r))
	}
	return refs
}

// holders returns the ConfigMaps and Secrets from which an app takes variables or values.
func (s spec) holders() []reference { return slices.Concat(s.PostBuild.SubstituteFrom, s.ValuesFrom) }

// folder returns the path of a Kustomization or of a release's chart, from the root of its source.
func (s spec) folder() string {
	return path.Clean(strings.TrimLeft(cmp.Or(s.Path, s.Chart.Spec.Chart), "/"))
}

// revision returns what a GitRepository follows, by Flux's order of precedence.
func (s spec) revision() string {
	return cmp.Or(s.Ref.Commit, s.Ref.Name, s.Ref.Tag, s.Ref.SemVer, s.Ref.Branch, "master")
}

// deletesItsObjects reports whether deleting an app deletes what it has deployed.
func (s spec) deletesItsObjects() bool {
	mirrorsPrune := s.DeletionPolicy == "" || s.DeletionPolicy == "MirrorPrune"
	return !s.Suspend && (isRelease(s.owner) || mirrorsPrune && s.Prune || !mirrorsPrune && s.DeletionPolicy != "Orphan")
}

// healthChecks returns the objects whose health a Kustomization checks, given those that it applies.
func (s spec) healthChecks(objects []state.Object) (refs []apiserver.Ref) {
	if !s.Wait {
		for _, r := range s.HealthChecks {
			refs = append(refs, apiserver.RefIn(schema.FromAPIVersionAndKind(cmp.Or(r.APIVersion, "apps/v1"), r.Kind).GroupKind(), r.Namespace, r.Name))
		}
		return refs
	}
	for _, o := range objects {
		if o.Ref != s.owner && !isSkipped(o) {
			refs = append(refs, o.Ref)
		}
	}
	return refs
}

// correctsDrift reports whether each pass of an app undoes what others have changed.
func (s spec) correctsDrift() bool {
	return isKustomization(s.owner) || s.DriftDetection.Mode == "enabled"
}

// undoesAnyChange reports whether an app that corrects drift makes no exception for an object or its fields.
func (s spec) undoesAnyChange(o state.Object) bool {
	if isRelease(s.owner) {
		return len(s.DriftDetection.Ignore) == 0 && !optsOut(o, releaseKind, "driftDetection", "disabled")
	}
	return len(s.Ignore) == 0 && !isSkipped(o)
}

// optsOut reports whether a manifest has a label or an annotation with some value, for the controller of a kind.
func optsOut(o state.Object, kind schema.GroupKind, key, value string) bool {
	key = kind.Group + "/" + key
	return strings.EqualFold(o.GetAnnotations()[key], value) || strings.EqualFold(o.GetLabels()[key], value)
}

// isSkipped reports whether kustomize-controller leaves an object alone, at least once it exists.
func isSkipped(o state.Object) bool {
	return optsOut(o, kustomizationKind, "reconcile", "disabled") || optsOut(o, kustomizationKind, "ssa", "Ignore") || optsOut(o, kustomizationKind, "ssa", "IfNotPresent")
}
