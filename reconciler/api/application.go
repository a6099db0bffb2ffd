package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Application deploys manifests from a repository to a destination cluster and namespace.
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

// QualifiedName returns "namespace/name".
func (a *Application) QualifiedName() string { return a.Namespace + "/" + a.Name }

// InstanceName returns the name that identifies the Application in tracking labels and annotations.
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
	// Sources takes precedence over Source.
	Sources        []ApplicationSource `json:"sources,omitempty"`
	SourceHydrator *SourceHydrator     `json:"sourceHydrator,omitempty"`
}

// HasMultipleSources reports whether the sources field is in use, even with one entry.
func (s *ApplicationSpec) HasMultipleSources() bool {
	return s.SourceHydrator == nil && len(s.Sources) > 0
}

// AllSources returns the sources to render, from sourceHydrator, sources or source.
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

// ProjectName returns the Application's project, or [DefaultProject] if none is set.
func (s *ApplicationSpec) ProjectName() string {
	if s.Project == "" {
		return DefaultProject
	}
	return s.Project
}

// ApplicationDestination is a namespace in a cluster. The cluster is identified by its address or its name.
type ApplicationDestination struct {
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// ResourceIgnoreDifferences excludes fields of the matching objects from the comparison.
type ResourceIgnoreDifferences struct {
	Group                 string   `json:"group,omitempty"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name,omitempty"`
	Namespace             string   `json:"namespace,omitempty"`
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Info is a free-form name and value that is shown to users.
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

// IsAutomated reports whether automated sync is enabled. The receiver may be nil.
func (p *SyncPolicy) IsAutomated() bool {
	return p != nil && p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// Options returns the sync options. The receiver may be nil.
func (p *SyncPolicy) Options() SyncOptions {
	if p == nil {
		return nil
	}
	return p.SyncOptions
}

// SyncPolicyAutomated enables automated sync, unless Enabled is false. Its methods accept a nil receiver.
type SyncPolicyAutomated struct {
	Prune      *bool `json:"prune,omitempty"`
	SelfHeal   *bool `json:"selfHeal,omitempty"`
	AllowEmpty *bool `json:"allowEmpty,omitempty"`
	Enabled    *bool `json:"enabled,omitempty"`
}

// Prunes reports whether automated syncs delete objects that were removed from the source.
func (a *SyncPolicyAutomated) Prunes() bool { return a != nil && a.Prune != nil && *a.Prune }

// SelfHeals reports whether automated syncs revert changes to live objects.
func (a *SyncPolicyAutomated) SelfHeals() bool { return a != nil && a.SelfHeal != nil && *a.SelfHeal }

// AllowsEmpty reports whether pruning may delete every object.
func (a *SyncPolicyAutomated) AllowsEmpty() bool {
	return a != nil && a.AllowEmpty != nil && *a.AllowEmpty
}

// SyncOptions are strings such as "CreateNamespace=true".
type SyncOptions []string

// Has reports whether the options contain exactly the given string.
func (o SyncOptions) Has(option string) bool { return slices.Contains(o, option) }

// RetryStrategy says how often a failed sync is retried. A negative Limit means no limit.
type RetryStrategy struct {
	Limit   int64    `json:"limit,omitempty"`
	Backoff *Backoff `json:"backoff,omitempty"`
	// Refresh resolves the revision again for each attempt.
	Refresh bool `json:"refresh,omitempty"`
}

// Backoff sets the delay between retries. A duration without a unit is in seconds.
type Backoff struct {
	Duration    string `json:"duration,omitempty"`
	Factor      *int64 `json:"factor,omitempty"`
	MaxDuration string `json:"maxDuration,omitempty"`
}

// ManagedNamespaceMetadata holds labels and annotations for the namespace that CreateNamespace=true creates.
type ManagedNamespaceMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}
