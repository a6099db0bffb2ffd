package kustomize

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// Options are the arguments of [Build].
type Options struct {
	// Edits are applied to the top kustomization before the build.
	Edits Edits
	Flags Flags
	// Overlay, if set, is written into the top kustomization, which need not exist.
	Overlay *Overlay
	// DecryptSources gives placeholders to the patches and env files that sops has encrypted.
	DecryptSources bool

	// KubeVersion and APIVersions, apply to each entry in helmCharts that does not have its own.
	KubeVersion string
	APIVersions []string
	// HelmEnvironment is shared by all the charts in the build.
	HelmEnvironment helm.Environment
}

// Flags are the flags of kustomize build that affect its output. The zero value has the defaults.
type Flags struct {
	EnableHelm bool
	// EnablePlugins is --enable-alpha-plugins. External plugins are never run. With this flag, a sops generator gives
	// placeholders and any other plugin is a missing input. Without it, each is an error.
	EnablePlugins     bool
	AddManagedByLabel bool
	// NoLoadRestrictions is --load-restrictor LoadRestrictionsNone.
	NoLoadRestrictions bool
	// Reorder is the value of --reorder, or nil if the flag is not given.
	Reorder *string
}

// Edits are changes to a kustomization, as kustomize edit makes them. The zero value changes nothing.
type Edits struct {
	NamePrefix, NameSuffix, Namespace string
	// Images are arguments of kustomize edit set image.
	Images   []string
	Replicas []Replica
	Patches  []types.Patch

	Components              []string
	IgnoreMissingComponents bool

	Labels, Annotations map[string]string
	// ForceLabels and ForceAnnotations allow a key that the kustomization already has to be overwritten.
	ForceLabels, ForceAnnotations bool
	// LabelWithoutSelector and LabelIncludeTemplates are --without-selector and --include-templates.
	LabelWithoutSelector, LabelIncludeTemplates bool
}

// Replica sets the replica count of a workload. Count is text, as on the command line.
type Replica struct{ Name, Count string }
