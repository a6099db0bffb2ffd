package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OperationPhase is the progress of an operation or of one of its tasks.
type OperationPhase string

// The operation phases.
const (
	OperationRunning     OperationPhase = "Running"
	OperationTerminating OperationPhase = "Terminating"
	OperationFailed      OperationPhase = "Failed"
	OperationError       OperationPhase = "Error"
	OperationSucceeded   OperationPhase = "Succeeded"
)

// Completed reports whether the phase is final.
func (p OperationPhase) Completed() bool {
	return p == OperationSucceeded || p == OperationFailed || p == OperationError
}

// SyncPhase is a stage of a sync.
type SyncPhase string

// The sync phases.
const (
	PhasePreSync  SyncPhase = "PreSync"
	PhaseSync     SyncPhase = "Sync"
	PhasePostSync SyncPhase = "PostSync"
	PhaseSyncFail SyncPhase = "SyncFail"
)

// HookType is a value of [AnnotationHook].
type HookType string

// The hook types.
const (
	HookPreSync    HookType = "PreSync"
	HookSync       HookType = "Sync"
	HookPostSync   HookType = "PostSync"
	HookSyncFail   HookType = "SyncFail"
	HookSkip       HookType = "Skip"
	HookPreDelete  HookType = "PreDelete"
	HookPostDelete HookType = "PostDelete"
)

// HookDeletePolicy is a value of [AnnotationHookDeletePolicy].
type HookDeletePolicy string

// The hook delete policies.
const (
	BeforeHookCreation HookDeletePolicy = "BeforeHookCreation"
	HookSucceeded      HookDeletePolicy = "HookSucceeded"
	HookFailed         HookDeletePolicy = "HookFailed"
)

// ResultCode is what a sync did to one object.
type ResultCode string

// The result codes.
const (
	ResultSynced       ResultCode = "Synced"
	ResultSyncFailed   ResultCode = "SyncFailed"
	ResultPruned       ResultCode = "Pruned"
	ResultPruneSkipped ResultCode = "PruneSkipped"
)

// Operation is a request to sync.
type Operation struct {
	Sync        *SyncOperation     `json:"sync,omitempty"`
	InitiatedBy OperationInitiator `json:"initiatedBy" schema:"optional"`
	Info        []Info             `json:"info,omitempty"`
	Retry       RetryStrategy      `json:"retry" schema:"optional"`
}

// OperationInitiator identifies who requested an operation.
type OperationInitiator struct {
	Username  string `json:"username,omitempty"`
	Automated bool   `json:"automated,omitempty"`
}

// SyncOperation says what to sync. Fields that are not set are taken from the Application's spec.
type SyncOperation struct {
	Revision     string        `json:"revision,omitempty"`
	Prune        bool          `json:"prune,omitempty"`
	DryRun       bool          `json:"dryRun,omitempty"`
	SyncStrategy *SyncStrategy `json:"syncStrategy,omitempty"`
	// Resources limits the sync to these resources.
	Resources []SyncOperationResource `json:"resources,omitempty"`
	Source    *ApplicationSource      `json:"source,omitempty"`
	// Manifests are synced instead of the rendered source.
	Manifests             []string            `json:"manifests,omitempty"`
	SyncOptions           SyncOptions         `json:"syncOptions,omitempty"`
	Sources               []ApplicationSource `json:"sources,omitempty"`
	Revisions             []string            `json:"revisions,omitempty"`
	SelfHealAttemptsCount int64               `json:"autoHealAttemptsCount,omitempty"`
}

// SyncOperationResource names an object of a partial sync.
type SyncOperationResource struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// SyncStrategy selects either a sync with hooks, which is the default, or an apply without hooks.
type SyncStrategy struct {
	Apply *SyncStrategyOptions `json:"apply,omitempty"`
	Hook  *SyncStrategyOptions `json:"hook,omitempty"`
}

// Force reports whether objects that cannot be patched are deleted and recreated. The receiver may be nil.
func (s *SyncStrategy) Force() bool {
	switch {
	case s == nil:
		return false
	case s.Apply != nil:
		return s.Apply.Force
	}
	return s.Hook != nil && s.Hook.Force
}

// SyncStrategyOptions are the options of either strategy.
type SyncStrategyOptions struct {
	Force bool `json:"force,omitempty"`
}

// OperationState is the progress of the current or last operation.
type OperationState struct {
	Operation  Operation            `json:"operation"`
	Phase      OperationPhase       `json:"phase"`
	Message    string               `json:"message,omitempty"`
	SyncResult *SyncOperationResult `json:"syncResult,omitempty"`
	StartedAt  metav1.Time          `json:"startedAt"`
	FinishedAt *metav1.Time         `json:"finishedAt,omitempty"`
	RetryCount int64                `json:"retryCount,omitempty"`
}

// SyncOperationResult holds the revisions and sources of one sync attempt, and its results so far.
type SyncOperationResult struct {
	Resources                []ResourceResult          `json:"resources,omitempty"`
	Revision                 string                    `json:"revision"`
	Source                   ApplicationSource         `json:"source" schema:"optional"`
	Sources                  []ApplicationSource       `json:"sources,omitempty"`
	Revisions                []string                  `json:"revisions,omitempty"`
	ManagedNamespaceMetadata *ManagedNamespaceMetadata `json:"managedNamespaceMetadata,omitempty"`
}

// ResourceResult is the result of one sync task.
type ResourceResult struct {
	Group     string     `json:"group"`
	Version   string     `json:"version"`
	Kind      string     `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Status    ResultCode `json:"status,omitempty"`
	Message   string     `json:"message,omitempty"`
	HookType  HookType   `json:"hookType,omitempty"`
	// HookPhase is the progress of the task, even if the task is not a hook.
	HookPhase OperationPhase `json:"hookPhase,omitempty"`
	SyncPhase SyncPhase      `json:"syncPhase,omitempty"`
	Images    []string       `json:"images,omitempty"`
}
