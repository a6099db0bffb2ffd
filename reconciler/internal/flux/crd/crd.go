// Package crd generates Flux's CustomResourceDefinitions from the Go types in Flux's API modules, and from the
// constraints in constraints.go.
package crd

import (
	"reflect"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/crdschema"
)

const (
	// FluxVersion is the release that is modelled.
	FluxVersion = "v2.9.0"
	// Namespace is where Flux's controllers run.
	Namespace = "flux-system"
)

// Labels returns the labels of the objects that belong to one of Flux's controllers.
func Labels(controller string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/component": controller, "app.kubernetes.io/instance": Namespace,
		"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/version": FluxVersion,
	}
}

type column = apiextensionsv1.CustomResourceColumnDefinition

func text(name, path string) column { return column{Name: name, Type: "string", JSONPath: path} }

var (
	age     = column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	ready   = text("Ready", `.status.conditions[?(@.type=="Ready")].status`)
	message = text("Status", `.status.conditions[?(@.type=="Ready")].message`)
	url     = text("URL", ".spec.url")
)

// group holds the kinds of one controller.
type group struct {
	controller string
	version    schema.GroupVersion
	category   string
	kinds      []kind
}

type kind struct {
	name, plural string
	// goType is nil for a kind whose spec is not checked.
	goType     reflect.Type
	shortNames []string
	columns    []column
}

func typed[T any](plural string, shortNames []string, columns ...column) kind {
	return kind{name: reflect.TypeFor[T]().Name(), plural: plural, goType: reflect.TypeFor[T](), shortNames: shortNames, columns: columns}
}

func unchecked(name, plural string, shortNames ...string) kind {
	return kind{name: name, plural: plural, shortNames: shortNames, columns: []column{age, ready, message}}
}

// uncheckedObject is the shape of a kind that is accepted but not reconciled.
type uncheckedObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              runtime.RawExtension `json:"spec,omitempty"`
	Status            runtime.RawExtension `json:"status,omitempty"`
}

func groups() []group {
	return []group{
		{"source-controller", sourcev1.GroupVersion, "fluxcd-sources", []kind{
			typed[sourcev1.Bucket]("buckets", nil, text("Endpoint", ".spec.endpoint"), age, ready, message),
			typed[sourcev1.ExternalArtifact]("externalartifacts", []string{"ea"}, age, ready, message, text("Source", ".spec.sourceRef.name")),
			typed[sourcev1.GitRepository]("gitrepositories", []string{"gitrepo"}, url, age, ready, message),
			typed[sourcev1.HelmChart]("helmcharts", []string{"hc"}, text("Chart", ".spec.chart"), text("Version", ".spec.version"),
				text("Source Kind", ".spec.sourceRef.kind"), text("Source Name", ".spec.sourceRef.name"), age, ready, message),
			typed[sourcev1.HelmRepository]("helmrepositories", []string{"helmrepo"}, url, age, ready, message),
			typed[sourcev1.OCIRepository]("ocirepositories", []string{"ocirepo"}, url, ready, message, age),
		}},
		{"kustomize-controller", kustomizev1.GroupVersion, "fluxcd-appliers", []kind{
			typed[kustomizev1.Kustomization]("kustomizations", []string{"ks"}, age, ready, message),
		}},
		{"helm-controller", helmv2.GroupVersion, "fluxcd-appliers", []kind{
			typed[helmv2.HelmRelease]("helmreleases", []string{"hr"}, age, ready, message),
		}},
		{"notification-controller", schema.GroupVersion{Group: "notification.toolkit.fluxcd.io", Version: "v1beta3"}, "fluxcd-notifications", []kind{
			unchecked("Alert", "alerts"), unchecked("Provider", "providers"),
		}},
		{"notification-controller", schema.GroupVersion{Group: "notification.toolkit.fluxcd.io", Version: "v1"}, "fluxcd-notifications", []kind{
			unchecked("Receiver", "receivers"),
		}},
		{"image-reflector-controller", schema.GroupVersion{Group: "image.toolkit.fluxcd.io", Version: "v1"}, "fluxcd-images", []kind{
			unchecked("ImagePolicy", "imagepolicies", "imgpol", "imagepol"), unchecked("ImageRepository", "imagerepositories", "imgrepo", "imagerepo"),
		}},
		{"image-automation-controller", schema.GroupVersion{Group: "image.toolkit.fluxcd.io", Version: "v1"}, "fluxcd-images", []kind{
			unchecked("ImageUpdateAutomation", "imageupdateautomations", "iua", "imgupd", "imgauto"),
		}},
		{"source-watcher", schema.GroupVersion{Group: "source.extensions.fluxcd.io", Version: "v1beta1"}, "fluxcd-sources", []kind{
			unchecked("ArtifactGenerator", "artifactgenerators", "ag"),
		}},
	}
}

// All returns the CRDs. They are shared, so copy a CRD before changing it.
var All = sync.OnceValue(func() (crds []*apiextensionsv1.CustomResourceDefinition) {
	for _, g := range groups() {
		for _, k := range g.kinds {
			crds = append(crds, g.crdOf(k))
		}
	}
	return crds
})

func (g group) crdOf(k kind) *apiextensionsv1.CustomResourceDefinition {
	crd := crdschema.NewCRD(g.version.WithKind(k.name), k.plural, k.schema())
	crd.Labels = Labels(g.controller)
	// A Kustomization that applies the CRD must not take the patterns in it for variables.
	crd.Annotations = map[string]string{"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
	crd.Spec.Names.ShortNames, crd.Spec.Names.Categories = k.shortNames, []string{"all", "fluxcd", g.category}
	version := &crd.Spec.Versions[0]
	version.AdditionalPrinterColumns = k.columns
	version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	return crd
}

func (k kind) schema() crdschema.Props {
	if k.goType == nil {
		return crdschema.Of(reflect.TypeFor[uncheckedObject](), crdschema.Options{})
	}
	root := crdschema.Of(k.goType, crdschema.Options{Adjust: constrain})
	if _, has := root.Properties["status"].Properties["observedGeneration"]; has {
		field("status", defaultTo(`{"observedGeneration":-1}`))(&root)
	}
	return root
}
