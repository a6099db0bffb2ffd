package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ApplicationSet makes an Application from a template for each set of parameters that its generators give.
type ApplicationSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ApplicationSetSpec   `json:"spec"`
	Status ApplicationSetStatus `json:"status,omitzero"`
}

// GroupVersionKind implements [Resource].
func (*ApplicationSet) GroupVersionKind() schema.GroupVersionKind {
	return ApplicationSetKind.WithVersion(Version)
}

// ApplicationSetSpec says which Applications there should be, and how they are kept so.
type ApplicationSetSpec struct {
	// GoTemplate chooses Go's templates over plain {{name}} substitution.
	GoTemplate        bool                `json:"goTemplate,omitempty"`
	GoTemplateOptions []string            `json:"goTemplateOptions,omitempty"`
	Generators        []Generator         `json:"generators"`
	Template          ApplicationTemplate `json:"template"`
	// TemplatePatch is a template of a patch, for what is not a string.
	TemplatePatch                *string                 `json:"templatePatch,omitempty"`
	SyncPolicy                   *SetSyncPolicy          `json:"syncPolicy,omitempty"`
	Strategy                     *SetStrategy            `json:"strategy,omitempty"`
	PreservedFields              *PreservedFields        `json:"preservedFields,omitempty"`
	IgnoreApplicationDifferences []ApplicationDifference `json:"ignoreApplicationDifferences,omitempty"`
	// ApplyNestedSelectors has no effect: they always apply.
	ApplyNestedSelectors bool `json:"applyNestedSelectors,omitempty"`
}

// ApplicationTemplate is an Application whose strings are templates.
type ApplicationTemplate struct {
	Metadata TemplateMetadata `json:"metadata"`
	Spec     ApplicationSpec  `json:"spec"`
}

// TemplateMetadata is the metadata that a template may set.
type TemplateMetadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
}

// ApplicationsSync is what an ApplicationSet may do to its Applications besides creating them.
type ApplicationsSync string

// The policies.
const (
	CreateOnly   ApplicationsSync = "create-only"
	CreateUpdate ApplicationsSync = "create-update"
	CreateDelete ApplicationsSync = "create-delete"
	FullSync     ApplicationsSync = "sync"
)

// Updates reports whether existing Applications are changed.
func (s ApplicationsSync) Updates() bool { return s == CreateUpdate || s == FullSync }

// Deletes reports whether Applications that are no longer generated are deleted.
func (s ApplicationsSync) Deletes() bool { return s == CreateDelete || s == FullSync }

// SetSyncPolicy limits an ApplicationSet's power.
type SetSyncPolicy struct {
	// PreserveResourcesOnDeletion leaves the resources finalizer off the Applications.
	PreserveResourcesOnDeletion bool             `json:"preserveResourcesOnDeletion,omitempty"`
	ApplicationsSync            ApplicationsSync `json:"applicationsSync,omitempty" enum:"create-only,create-update,create-delete,sync"`
}

// SetStrategy orders the syncing and the deletion of Applications.
type SetStrategy struct {
	// Type is "AllAtOnce" or "RollingSync".
	Type        string       `json:"type,omitempty"`
	RollingSync *RollingSync `json:"rollingSync,omitempty"`
	// DeletionOrder is "AllAtOnce" or "Reverse".
	DeletionOrder string `json:"deletionOrder,omitempty"`
}

// RollingSync syncs Applications a step at a time.
type RollingSync struct {
	Steps []RolloutStep `json:"steps,omitempty"`
}

// RolloutStep picks Applications by label, and says how many may sync at once.
type RolloutStep struct {
	MatchExpressions []MatchExpression   `json:"matchExpressions,omitempty"`
	MaxUpdate        *intstr.IntOrString `json:"maxUpdate,omitempty"`
}

// MatchExpression tests a label with the operator "In" or "NotIn".
type MatchExpression struct {
	Key      string   `json:"key,omitempty"`
	Operator string   `json:"operator,omitempty"`
	Values   []string `json:"values,omitempty"`
}

// PreservedFields are keys that others may set on the Applications.
type PreservedFields struct {
	Annotations []string `json:"annotations,omitempty"`
	Labels      []string `json:"labels,omitempty"`
}

// ApplicationDifference marks fields that others may change, in one Application or in all.
type ApplicationDifference struct {
	Name              string   `json:"name,omitempty"`
	JSONPointers      []string `json:"jsonPointers,omitempty"`
	JQPathExpressions []string `json:"jqPathExpressions,omitempty"`
}

// ApplicationSetStatus is what the controller last found and did.
type ApplicationSetStatus struct {
	Conditions        []SetCondition  `json:"conditions,omitempty"`
	ApplicationStatus []RolloutStatus `json:"applicationStatus,omitempty"`
	// Resources may be cut short; ResourcesCount is not.
	Resources      []ResourceStatus `json:"resources,omitempty"`
	ResourcesCount int64            `json:"resourcesCount,omitempty"`
	Health         HealthStatus     `json:"health,omitzero"`
}

// SetConditionType is an aspect of an ApplicationSet's state.
type SetConditionType string

// The condition types.
const (
	ErrorOccurred       SetConditionType = "ErrorOccurred"
	ParametersGenerated SetConditionType = "ParametersGenerated"
	ResourcesUpToDate   SetConditionType = "ResourcesUpToDate"
	RolloutProgressing  SetConditionType = "RolloutProgressing"
)

// SetCondition is one aspect of an ApplicationSet's state.
type SetCondition struct {
	Type               SetConditionType       `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime *metav1.Time           `json:"lastTransitionTime,omitempty"`
}

// RolloutPhase is how far an Application has come in a RollingSync.
type RolloutPhase string

// The phases, in order.
const (
	RolloutWaiting RolloutPhase = "Waiting"
	RolloutPending RolloutPhase = "Pending"
	RolloutSyncing RolloutPhase = "Progressing"
	RolloutHealthy RolloutPhase = "Healthy"
)

// RolloutStatus is one Application's place in a RollingSync.
type RolloutStatus struct {
	Application        string       `json:"application"`
	Status             RolloutPhase `json:"status"`
	Message            string       `json:"message"`
	Step               string       `json:"step"`
	TargetRevisions    []string     `json:"targetRevisions"`
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
}
