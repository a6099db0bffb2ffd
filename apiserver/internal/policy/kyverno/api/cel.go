package api

import registration "k8s.io/api/admissionregistration/v1"

// CELPolicySpec is what the specs of the policies in the group policies.kyverno.io share.
type CELPolicySpec struct {
	MatchConstraints     registration.MatchResources    `json:"matchConstraints,omitzero"`
	MatchConditions      []registration.MatchCondition  `json:"matchConditions,omitempty"`
	Variables            []registration.Variable        `json:"variables,omitempty"`
	FailurePolicy        FailurePolicy                  `json:"failurePolicy,omitempty" enum:"Ignore,Fail"`
	AuditAnnotations     []registration.AuditAnnotation `json:"auditAnnotations,omitempty"`
	Autogen              Autogen                        `json:"autogen,omitzero"`
	Evaluation           Evaluation                     `json:"evaluation,omitzero"`
	WebhookConfiguration WebhookTimeout                 `json:"webhookConfiguration,omitzero"`
}

// ValidatingPolicySpec is the spec of a ValidatingPolicy or a NamespacedValidatingPolicy.
type ValidatingPolicySpec struct {
	CELPolicySpec
	Validations       []registration.Validation       `json:"validations,omitempty"`
	ValidationActions []registration.ValidationAction `json:"validationActions,omitempty"`
}

// MutatingPolicySpec is the spec of a MutatingPolicy or a NamespacedMutatingPolicy.
type MutatingPolicySpec struct {
	CELPolicySpec
	Mutations              []registration.Mutation       `json:"mutations,omitempty"`
	ReinvocationPolicy     string                        `json:"reinvocationPolicy,omitempty"`
	TargetMatchConstraints any                           `json:"targetMatchConstraints,omitempty"`
	TargetMatchConditions  []registration.MatchCondition `json:"targetMatchConditions,omitempty"`
}

// Autogen says what is derived from a policy.
type Autogen struct {
	PodControllers            PodControllers `json:"podControllers,omitzero"`
	ValidatingAdmissionPolicy OffByDefault   `json:"validatingAdmissionPolicy,omitzero"`
	MutatingAdmissionPolicy   OffByDefault   `json:"mutatingAdmissionPolicy,omitzero"`
}

// PodControllers lists the resources, such as deployments, that get a copy of a policy for pods. Nil means all.
type PodControllers struct {
	Controllers []string `json:"controllers,omitzero"`
}

// Evaluation says when a policy is evaluated.
type Evaluation struct {
	Mode                   string       `json:"mode,omitempty"`
	Admission              OnByDefault  `json:"admission,omitzero"`
	Background             OnByDefault  `json:"background,omitzero"`
	MutateExisting         OffByDefault `json:"mutateExisting,omitzero"`
	SkipBackgroundRequests *bool        `json:"skipBackgroundRequests,omitempty"`
	UseServerSideApply     bool         `json:"useServerSideApply,omitempty"`
}

// OnByDefault is a feature that can be turned off.
type OnByDefault struct {
	Enabled *bool `json:"enabled,omitempty" default:"true"`
}

// OffByDefault is a feature that can be turned on.
type OffByDefault struct {
	Enabled bool `json:"enabled,omitempty"`
}

// WebhookTimeout gives a policy a webhook of its own.
type WebhookTimeout struct {
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
}

// CELExceptionSpec is the spec of a PolicyException in the group policies.kyverno.io.
type CELExceptionSpec struct {
	PolicyRefs      []PolicyRef                   `json:"policyRefs"`
	MatchConditions []registration.MatchCondition `json:"matchConditions,omitempty"`
	Images          []string                      `json:"images,omitempty"`
	AllowedValues   []string                      `json:"allowedValues,omitempty"`
	ExpiresAt       string                        `json:"expiresAt,omitempty"`
	EvaluationMode  string                        `json:"evaluationMode,omitempty"`
	Properties      map[string]string             `json:"properties,omitempty"`
	ReportResult    string                        `json:"reportResult,omitempty" enum:"skip,pass" default:"\"skip\""`
}

// PolicyRef names a policy.
type PolicyRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}
