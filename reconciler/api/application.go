package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Application ties manifests in a repository to a place in a cluster.
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ApplicationSpec   `json:"spec"`
	Status ApplicationStatus `json:"status,omitzero"`
	// Operation is a requested sync. It is cleared when the sync ends.
	Operation *Operation `json:"operation,omitempty"`
}

// GroupVersionKind implements [Resource].
func (*Application) GroupVersionKind() schema.GroupVersionKind {
	return ApplicationKind.WithVersion(Version)
}

// QualifiedName is "namespace/name".
func (a *Application) QualifiedName() string { return a.Namespace + "/" + a.Name }

// InstanceName is the name by which the Application tracks its objects.
func (a *Application) InstanceName() string {
	if a.Namespace == Namespace || a.Namespace == "" {
		return a.Name
	}
	return a.Namespace + "_" + a.Name
}

// ApplicationSpec says what to deploy, where and how.
type ApplicationSpec struct {
	Source               *ApplicationSource          `json:"source,omitempty"`
	Destination          ApplicationDestination      `json:"destination"`
	Project              string                      `json:"project"`
	SyncPolicy           *SyncPolicy                 `json:"syncPolicy,omitempty"`
	IgnoreDifferences    []ResourceIgnoreDifferences `json:"ignoreDifferences,omitempty"`
	Info                 []Info                      `json:"info,omitempty"`
	RevisionHistoryLimit *int64                      `json:"revisionHistoryLimit,omitempty"`
	// Sources wins over Source.
	Sources        []ApplicationSource `json:"sources,omitempty"`
	SourceHydrator *SourceHydrator     `json:"sourceHydrator,omitempty"`
}

// HasMultipleSources reports whether the sources field is in use, even with one entry.
func (s *ApplicationSpec) HasMultipleSources() bool {
	return s.SourceHydrator == nil && len(s.Sources) > 0
}

// AllSources returns the sources to render, whichever field gives them.
func (s *ApplicationSpec) AllSources() []ApplicationSource {
	switch {
	case s.SourceHydrator != nil:
		return []ApplicationSource{s.SourceHydrator.hydrated()}
	case len(s.Sources) > 0:
		return s.Sources
	case s.Source != nil:
		return []ApplicationSource{*s.Source}
	}
	return nil
}

// ProjectName is the Application's project, which is the default one if none is given.
func (s *ApplicationSpec) ProjectName() string {
	if s.Project == "" {
		return DefaultProject
	}
	return s.Project
}

// ApplicationDestination is a namespace in a cluster, which is given by address or by name.
type ApplicationDestination struct {
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// ResourceIgnoreDifferences leaves fields of matching objects out of the comparison.
type ResourceIgnoreDifferences struct {
	Group                 string   `json:"group,omitempty"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name,omitempty"`
	Namespace             string   `json:"namespace,omitempty"`
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Info is a note for people.
type Info struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SyncPolicy says when and how an Application is synced.
type SyncPolicy struct {
	Automated                *SyncPolicyAutomated      `json:"automated,omitempty"`
	SyncOptions              SyncOptions               `json:"syncOptions,omitempty"`
	Retry                    *RetryStrategy            `json:"retry,omitempty"`
	ManagedNamespaceMetadata *ManagedNamespaceMetadata `json:"managedNamespaceMetadata,omitempty"`
}

// IsAutomated reports whether automated sync is on. The policy may be nil.
func (p *SyncPolicy) IsAutomated() bool {
	return p != nil && p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// Options returns the sync options. The policy may be nil.
func (p *SyncPolicy) Options() SyncOptions {
	if p == nil {
		return nil
	}
	return p.SyncOptions
}

// SyncPolicyAutomated turns automated sync on, unless Enabled is false. Its
// methods accept a nil receiver.
type SyncPolicyAutomated struct {
	Prune      *bool `json:"prune,omitempty"`
	SelfHeal   *bool `json:"selfHeal,omitempty"`
	AllowEmpty *bool `json:"allowEmpty,omitempty"`
	Enabled    *bool `json:"enabled,omitempty"`
}

// Prunes reports whether objects that left the source are deleted.
func (a *SyncPolicyAutomated) Prunes() bool { return a != nil && a.Prune != nil && *a.Prune }

// SelfHeals reports whether drift is undone.
func (a *SyncPolicyAutomated) SelfHeals() bool { return a != nil && a.SelfHeal != nil && *a.SelfHeal }

// AllowsEmpty reports whether pruning may delete every object.
func (a *SyncPolicyAutomated) AllowsEmpty() bool {
	return a != nil && a.AllowEmpty != nil && *a.AllowEmpty
}

// SyncOptions are strings such as "CreateNamespace=true".
type SyncOptions []string

// Has reports whether exactly that option is present.
func (o SyncOptions) Has(option string) bool { return slices.Contains(o, option) }

// RetryStrategy says how often a failed sync is tried again. A negative Limit is endless.
type RetryStrategy struct {
	Limit   int64    `json:"limit,omitempty"`
	Backoff *Backoff `json:"backoff,omitempty"`
	// Refresh resolves the revision again for each attempt.
	Refresh bool `json:"refresh,omitempty"`
}

// Backoff spaces retries out. A duration without a unit is in seconds.
type Backoff struct {
	Duration    string `json:"duration,omitempty"`
	Factor      *int64 `json:"factor,omitempty"`
	MaxDuration string `json:"maxDuration,omitempty"`
}

// ManagedNamespaceMetadata is put on the namespace that CreateNamespace=true makes.
type ManagedNamespaceMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}
