package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ApplicationSet creates one Application from its template for each set of parameters that its generators
// produce.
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

// ApplicationSetSpec says which Applications to generate and how to keep them up to date.
type ApplicationSetSpec struct {
	// GoTemplate selects Go templates instead of plain {{name}} substitution.
	GoTemplate        bool                `json:"goTemplate,omitempty"`
	GoTemplateOptions []string            `json:"goTemplateOptions,omitempty"`
	Generators        []Generator         `json:"generators"`
	Template          ApplicationTemplate `json:"template"`
	// TemplatePatch is a templated patch for each Application. Unlike Template, it can template fields that are
	// not strings.
	TemplatePatch                *string                 `json:"templatePatch,omitempty"`
	SyncPolicy                   *SetSyncPolicy          `json:"syncPolicy,omitempty"`
	Strategy                     *SetStrategy            `json:"strategy,omitempty"`
	PreservedFields              *PreservedFields        `json:"preservedFields,omitempty"`
	IgnoreApplicationDifferences []ApplicationDifference `json:"ignoreApplicationDifferences,omitempty"`
	// ApplyNestedSelectors has no effect, because nested selectors always apply.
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

// ApplicationsSync is the policy that says whether an ApplicationSet may update and delete its Applications.
// It may always create them.
type ApplicationsSync string

// The values of applicationsSync.
const (
	CreateOnly   ApplicationsSync = "create-only"
	CreateUpdate ApplicationsSync = "create-update"
	CreateDelete ApplicationsSync = "create-delete"
	FullSync     ApplicationsSync = "sync"
)

// Updates reports whether the policy allows updating existing Applications.
func (s ApplicationsSync) Updates() bool { return s == CreateUpdate || s == FullSync }

// Deletes reports whether the policy allows deleting Applications that are no longer generated.
func (s ApplicationsSync) Deletes() bool { return s == CreateDelete || s == FullSync }

// SetSyncPolicy limits what an ApplicationSet may do to its Applications and their resources.
type SetSyncPolicy struct {
	// PreserveResourcesOnDeletion omits the resources finalizer from the generated Applications.
	PreserveResourcesOnDeletion bool             `json:"preserveResourcesOnDeletion,omitempty"`
	ApplicationsSync            ApplicationsSync `json:"applicationsSync,omitempty" enum:"create-only,create-update,create-delete,sync"`
}

// SetStrategy sets the order in which Applications are synced and deleted.
type SetStrategy struct {
	// Type is "AllAtOnce" or "RollingSync".
	Type        string       `json:"type,omitempty"`
	RollingSync *RollingSync `json:"rollingSync,omitempty"`
	// DeletionOrder is "AllAtOnce" or "Reverse".
	DeletionOrder string `json:"deletionOrder,omitempty"`
}

// RollingSync syncs Applications one step at a time.
type RollingSync struct {
	Steps []RolloutStep `json:"steps,omitempty"`
}

// RolloutStep selects Applications by label, and says how many of them may sync at once.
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

// PreservedFields lists the annotations and labels that the controller leaves in place on generated
// Applications.
type PreservedFields struct {
	Annotations []string `json:"annotations,omitempty"`
	Labels      []string `json:"labels,omitempty"`
}

// ApplicationDifference lists fields that the controller does not revert. It applies to the named
// Application, or to all if Name is empty.
type ApplicationDifference struct {
	Name              string   `json:"name,omitempty"`
	JSONPointers      []string `json:"jsonPointers,omitempty"`
	JQPathExpressions []string `json:"jqPathExpressions,omitempty"`
}

// ApplicationSetStatus is the result of the last reconciliation.
type ApplicationSetStatus struct {
	Conditions        []SetCondition  `json:"conditions,omitempty"`
	ApplicationStatus []RolloutStatus `json:"applicationStatus,omitempty"`
	// Resources may be truncated. ResourcesCount is always the full count.
	Resources      []ResourceStatus `json:"resources,omitempty"`
	ResourcesCount int64            `json:"resourcesCount,omitempty"`
	Health         HealthStatus     `json:"health,omitzero"`
}

// SetConditionType is the type of an ApplicationSet condition.
type SetConditionType string

// The condition types.
const (
	ErrorOccurred       SetConditionType = "ErrorOccurred"
	ParametersGenerated SetConditionType = "ParametersGenerated"
	ResourcesUpToDate   SetConditionType = "ResourcesUpToDate"
	RolloutProgressing  SetConditionType = "RolloutProgressing"
)

// SetCondition is a status condition of an ApplicationSet.
type SetCondition struct {
	Type               SetConditionType       `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastTransitionTime *metav1.Time           `json:"lastTransitionTime,omitempty"`
}

// RolloutPhase is the progress of an Application in a RollingSync.
type RolloutPhase string

// The phases, in order.
const (
	RolloutWaiting RolloutPhase = "Waiting"
	RolloutPending RolloutPhase = "Pending"
	RolloutSyncing RolloutPhase = "Progressing"
	RolloutHealthy RolloutPhase = "Healthy"
)

// RolloutStatus is the state of one Application in a RollingSync.
type RolloutStatus struct {
	Application        string       `json:"application"`
	Status             RolloutPhase `json:"status"`
	Message            string       `json:"message"`
	Step               string       `json:"step"`
	TargetRevisions    []string     `json:"targetRevisions"`
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
}
