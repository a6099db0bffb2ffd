package source

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// artifactGenerator is an ArtifactGenerator of source.extensions.fluxcd.io/v1beta1.
type artifactGenerator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              generatorSpec   `json:"spec"`
	Status            generatorStatus `json:"status"`
}

type generatorSpec struct {
	CommonMetadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"commonMetadata"`
	Sources []generatorSource `json:"sources"`
	// PathPattern, such as "@repo/apps/{app}", makes each of Artifacts a template for every folder that matches.
	PathPattern string           `json:"pathPattern,omitempty"`
	Artifacts   []outputArtifact `json:"artifacts"`
}

type generatorSource struct {
	Alias     string `json:"alias"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type outputArtifact struct {
	Name string `json:"name"`
	// Revision and OriginRevision name a source, as "@alias".
	Revision       string          `json:"revision,omitempty"`
	OriginRevision string          `json:"originRevision,omitempty"`
	Copy           []copyOperation `json:"copy"`

	// Labels has what PathPattern has captured.
	Labels map[string]string `json:"-"`
}

type copyOperation struct {
	From     string       `json:"from"`
	To       string       `json:"to"`
	Exclude  []string     `json:"exclude,omitempty"`
	Strategy copyStrategy `json:"strategy,omitempty"`
}

// copyStrategy says what is done with a file, if it is not simply copied.
type copyStrategy string

const (
	mergeStrategy   copyStrategy = "Merge"
	extractStrategy copyStrategy = "Extract"
)

type generatorStatus struct {
	meta.ReconcileRequestStatus `json:",inline"`
	Conditions                  []metav1.Condition  `json:"conditions,omitempty"`
	Inventory                   []generatedArtifact `json:"inventory,omitempty"`
}

type generatedArtifact struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Digest    string `json:"digest"`
	Filename  string `json:"filename"`
}

func (g *artifactGenerator) GetConditions() []metav1.Condition { return g.Status.Conditions }

func (g *artifactGenerator) SetConditions(conditions []metav1.Condition) {
	g.Status.Conditions = conditions
}

// DeepCopyObject shares the spec, which is never modified.
func (g *artifactGenerator) DeepCopyObject() runtime.Object {
	copied := *g
	copied.ObjectMeta = *g.DeepCopy()
	copied.Status.Conditions, copied.Status.Inventory = slices.Clone(g.Status.Conditions), slices.Clone(g.Status.Inventory)
	return &copied
}
