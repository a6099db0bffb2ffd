package api

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncStatusCode says whether live objects match their source.
type SyncStatusCode string

// The sync statuses.
const (
	SyncUnknown SyncStatusCode = "Unknown"
	Synced      SyncStatusCode = "Synced"
	OutOfSync   SyncStatusCode = "OutOfSync"
)

// HealthStatusCode is the health of an Application or a resource.
type HealthStatusCode string

// The health statuses, from best to worst.
const (
	Healthy       HealthStatusCode = "Healthy"
	Suspended     HealthStatusCode = "Suspended"
	Progressing   HealthStatusCode = "Progressing"
	Missing       HealthStatusCode = "Missing"
	Degraded      HealthStatusCode = "Degraded"
	HealthUnknown HealthStatusCode = "Unknown"
)

// ConditionType is the type of an Application's error or warning condition.
type ConditionType string

// The condition types.
const (
	DeletionError           ConditionType = "DeletionError"
	InvalidSpecError        ConditionType = "InvalidSpecError"
	ComparisonError         ConditionType = "ComparisonError"
	SyncError               ConditionType = "SyncError"
	UnknownError            ConditionType = "UnknownError"
	SharedResourceWarning   ConditionType = "SharedResourceWarning"
	RepeatedResourceWarning ConditionType = "RepeatedResourceWarning"
	ExcludedResourceWarning ConditionType = "ExcludedResourceWarning"
	OrphanedResourceWarning ConditionType = "OrphanedResourceWarning"
)

// IsError reports whether the condition is an error rather than a warning.
func (t ConditionType) IsError() bool { return strings.HasSuffix(string(t), "Error") }

// HealthInAppTree is the value of status.resourceHealthSource when status.resources omits the health of each
// resource.
const HealthInAppTree = "appTree"

// ApplicationStatus is the result of the last comparison and the last operation.
type ApplicationStatus struct {
	Resources            []ResourceStatus       `json:"resources,omitempty"`
	Sync                 SyncStatus             `json:"sync" schema:"optional"`
	Health               HealthStatus           `json:"health" schema:"optional"`
	History              []RevisionHistory      `json:"history,omitempty"`
	Conditions           []ApplicationCondition `json:"conditions,omitempty"`
	ReconciledAt         *metav1.Time           `json:"reconciledAt,omitempty"`
	OperationState       *OperationState        `json:"operationState,omitempty"`
	ObservedAt           *metav1.Time           `json:"observedAt,omitempty"`
	SourceType           SourceType             `json:"sourceType,omitempty"`
	Summary              ApplicationSummary     `json:"summary" schema:"optional"`
	ResourceHealthSource string                 `json:"resourceHealthSource,omitempty"`
	SourceTypes          []SourceType           `json:"sourceTypes,omitempty"`
	ControllerNamespace  string                 `json:"controllerNamespace,omitempty"`
	SourceHydrator       SourceHydratorStatus   `json:"sourceHydrator" schema:"optional"`
}

// ResourceStatus is the state of one managed object.
type ResourceStatus struct {
	Group                        string         `json:"group,omitempty"`
	Version                      string         `json:"version,omitempty"`
	Kind                         string         `json:"kind,omitempty"`
	Namespace                    string         `json:"namespace,omitempty"`
	Name                         string         `json:"name,omitempty"`
	Status                       SyncStatusCode `json:"status,omitempty"`
	Health                       *HealthStatus  `json:"health,omitempty"`
	Hook                         bool           `json:"hook,omitempty"`
	RequiresPruning              bool           `json:"requiresPruning,omitempty"`
	SyncWave                     int64          `json:"syncWave,omitempty"`
	RequiresDeletionConfirmation bool           `json:"requiresDeletionConfirmation,omitempty"`
}

// SyncStatus is the result of the last comparison.
type SyncStatus struct {
	Status     SyncStatusCode `json:"status"`
	ComparedTo ComparedTo     `json:"comparedTo" schema:"optional"`
	Revision   string         `json:"revision,omitempty"`
	Revisions  []string       `json:"revisions,omitempty"`
}

// ComparedTo is the part of the spec that the last comparison used.
type ComparedTo struct {
	Source            ApplicationSource           `json:"source" schema:"optional"`
	Destination       ApplicationDestination      `json:"destination"`
	Sources           []ApplicationSource         `json:"sources,omitempty"`
	IgnoreDifferences []ResourceIgnoreDifferences `json:"ignoreDifferences,omitempty"`
}

// HealthStatus is the health of an Application, an ApplicationSet or an object.
type HealthStatus struct {
	Status             HealthStatusCode `json:"status,omitempty"`
	Message            string           `json:"message,omitempty"`
	LastTransitionTime *metav1.Time     `json:"lastTransitionTime,omitempty"`
}

// RevisionHistory records a successful sync.
type RevisionHistory struct {
	Revision        string              `json:"revision,omitempty"`
	DeployedAt      metav1.Time         `json:"deployedAt"`
	ID              int64               `json:"id"`
	Source          ApplicationSource   `json:"source" schema:"optional"`
	DeployStartedAt *metav1.Time        `json:"deployStartedAt,omitempty"`
	Sources         []ApplicationSource `json:"sources,omitempty"`
	Revisions       []string            `json:"revisions,omitempty"`
	InitiatedBy     OperationInitiator  `json:"initiatedBy" schema:"optional"`
}

// ApplicationCondition is an error or a warning.
type ApplicationCondition struct {
	Type               ConditionType `json:"type"`
	Message            string        `json:"message"`
	LastTransitionTime *metav1.Time  `json:"lastTransitionTime,omitempty"`
}

// ApplicationSummary holds the URLs, images and other facts collected from an Application's live objects.
type ApplicationSummary struct {
	ExternalURLs []string `json:"externalURLs,omitempty"`
	Images       []string `json:"images,omitempty"`
	IsAppOfApps  bool     `json:"isAppOfApps,omitempty"`
}

// SourceHydratorStatus is the progress of hydration.
type SourceHydratorStatus struct {
	LastSuccessfulOperation *SuccessfulHydrateOperation `json:"lastSuccessfulOperation,omitempty"`
	CurrentOperation        *HydrateOperation           `json:"currentOperation,omitempty"`
	LastComparedDryRevision string                      `json:"lastComparedDryRevision,omitempty"`
}

// HydrateOperation is the current or last hydration.
type HydrateOperation struct {
	StartedAt      metav1.Time    `json:"startedAt,omitzero"`
	FinishedAt     *metav1.Time   `json:"finishedAt,omitempty"`
	Phase          string         `json:"phase" enum:"Hydrating,Failed,Hydrated"`
	Message        string         `json:"message"`
	DrySHA         string         `json:"drySHA,omitempty"`
	HydratedSHA    string         `json:"hydratedSHA,omitempty"`
	SourceHydrator SourceHydrator `json:"sourceHydrator,omitzero"`
}

// SuccessfulHydrateOperation is a hydration that succeeded.
type SuccessfulHydrateOperation struct {
	DrySHA         string         `json:"drySHA,omitempty"`
	HydratedSHA    string         `json:"hydratedSHA,omitempty"`
	SourceHydrator SourceHydrator `json:"sourceHydrator,omitzero"`
}
