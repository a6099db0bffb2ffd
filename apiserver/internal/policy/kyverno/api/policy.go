// Package api has the types of Kyverno's policies, and the CRDs that are built from them.
//
// A field of type any is schemaless JSON. The tag default gives a field's default in the CRD, but the engine does not
// rely on it, because a cluster's CRDs may be someone else's.
package api

import (
	"encoding/json"

	registration "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PolicySpec is the spec of a ClusterPolicy or a Policy.
type PolicySpec struct {
	Rules                            []Rule               `json:"rules,omitempty"`
	ApplyRules                       string               `json:"applyRules,omitempty" enum:"All,One"`
	FailurePolicy                    FailurePolicy        `json:"failurePolicy,omitempty" enum:"Ignore,Fail"`
	ValidationFailureAction          Action               `json:"validationFailureAction,omitempty" enum:"audit,enforce,Audit,Enforce" default:"\"Audit\""`
	ValidationFailureActionOverrides []ActionOverride     `json:"validationFailureActionOverrides,omitempty"`
	EmitWarning                      bool                 `json:"emitWarning,omitempty" default:"false"`
	Admission                        *bool                `json:"admission,omitempty" default:"true"`
	Background                       *bool                `json:"background,omitempty" default:"true"`
	SchemaValidation                 *bool                `json:"schemaValidation,omitempty"`
	WebhookTimeoutSeconds            *int32               `json:"webhookTimeoutSeconds,omitempty"`
	MutateExistingOnPolicyUpdate     bool                 `json:"mutateExistingOnPolicyUpdate,omitempty"`
	GenerateExistingOnPolicyUpdate   *bool                `json:"generateExistingOnPolicyUpdate,omitempty"`
	GenerateExisting                 bool                 `json:"generateExisting,omitempty"`
	UseServerSideApply               bool                 `json:"useServerSideApply,omitempty"`
	WebhookConfiguration             WebhookConfiguration `json:"webhookConfiguration,omitzero"`
}

// FailurePolicy says what a rule's error does to a request. The default is Fail.
type FailurePolicy = registration.FailurePolicyType

// Action is Audit or Enforce, or the same in lower case.
type Action string

// Enforces reports whether a violation refuses the request.
func (a Action) Enforces() bool { return a == "Enforce" || a == "enforce" }

// ActionOverride sets the action for some namespaces.
type ActionOverride struct {
	Action            Action                `json:"action,omitempty" enum:"audit,enforce,Audit,Enforce"`
	Namespaces        []string              `json:"namespaces,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// WebhookConfiguration configures the webhook that serves a policy.
type WebhookConfiguration struct {
	FailurePolicy   FailurePolicy                 `json:"failurePolicy,omitempty" enum:"Ignore,Fail"`
	TimeoutSeconds  *int32                        `json:"timeoutSeconds,omitempty"`
	MatchConditions []registration.MatchCondition `json:"matchConditions,omitempty"`
}

// Rule validates, mutates, generates or verifies images.
type Rule struct {
	Name                   string                        `json:"name" maxLength:"63"`
	Match                  Match                         `json:"match"`
	Exclude                Match                         `json:"exclude,omitzero"`
	Context                []ContextEntry                `json:"context,omitempty"`
	Preconditions          Conditions                    `json:"preconditions,omitzero"`
	CELPreconditions       []registration.MatchCondition `json:"celPreconditions,omitempty"`
	Validate               *Validation                   `json:"validate,omitempty"`
	Mutate                 *Mutation                     `json:"mutate,omitempty"`
	Generate               *Generation                   `json:"generate,omitempty"`
	VerifyImages           []ImageVerification           `json:"verifyImages,omitempty"`
	ImageExtractors        any                           `json:"imageExtractors,omitempty"`
	ReportProperties       map[string]string             `json:"reportProperties,omitempty"`
	SkipBackgroundRequests *bool                         `json:"skipBackgroundRequests,omitempty" default:"true"`
}

// Match selects requests: by any of several filters, by all of them, or by the one that it embeds.
type Match struct {
	Any []Filter `json:"any,omitempty"`
	All []Filter `json:"all,omitempty"`
	Filter
}

// Filter selects requests by their object and their user.
type Filter struct {
	Resources    Resources        `json:"resources,omitzero"`
	Roles        []string         `json:"roles,omitempty"`
	ClusterRoles []string         `json:"clusterRoles,omitempty"`
	Subjects     []rbacv1.Subject `json:"subjects,omitempty"`
}

// Resources selects objects. Kinds, names, namespaces, annotations and labels may have wildcards.
type Resources struct {
	Kinds             []string              `json:"kinds,omitempty"`
	Name              string                `json:"name,omitempty"`
	Names             []string              `json:"names,omitempty"`
	Namespaces        []string              `json:"namespaces,omitempty"`
	Annotations       map[string]string     `json:"annotations,omitempty"`
	Selector          *metav1.LabelSelector `json:"selector,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	Operations        []Operation           `json:"operations,omitempty"`
}

// Operation is CREATE, UPDATE, DELETE or CONNECT.
type Operation string

// ContextEntry defines a variable.
type ContextEntry struct {
	Name            string           `json:"name"`
	Variable        *Variable        `json:"variable,omitempty"`
	ConfigMap       *ObjectName      `json:"configMap,omitempty"`
	APICall         *APICall         `json:"apiCall,omitempty"`
	ImageRegistry   any              `json:"imageRegistry,omitempty"`
	GlobalReference *GlobalReference `json:"globalReference,omitempty"`
}

// Variable is a value, or the result of an expression over the value or the other variables.
type Variable struct {
	Value    any    `json:"value,omitempty"`
	JMESPath string `json:"jmesPath,omitempty"`
	Default  any    `json:"default,omitempty"`
}

// ObjectName names an object whose kind is known.
type ObjectName struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// APICall reads from the Kubernetes API or from a service.
type APICall struct {
	URLPath  string        `json:"urlPath,omitempty"`
	Method   string        `json:"method,omitempty" enum:"GET,POST" default:"\"GET\""`
	Data     []RequestData `json:"data,omitempty"`
	Service  any           `json:"service,omitempty"`
	JMESPath string        `json:"jmesPath,omitempty"`
	Default  any           `json:"default,omitempty"`
}

// RequestData is a field of the body of a POST.
type RequestData struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

// GlobalReference reads a GlobalContextEntry.
type GlobalReference struct {
	Name     string `json:"name"`
	JMESPath string `json:"jmesPath,omitempty"`
}

// Conditions hold if any of Any holds, unless it is nil, and all of All hold.
type Conditions struct {
	Any []Condition `json:"any,omitzero"`
	All []Condition `json:"all,omitempty"`
}

// UnmarshalJSON also accepts the older form, a plain list, which means all.
func (c *Conditions) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, &c.All)
	}
	type plain Conditions
	return json.Unmarshal(text, (*plain)(c))
}

// Condition compares a key with a value.
type Condition struct {
	Key      any    `json:"key,omitempty"`
	Operator string `json:"operator,omitempty"`
	Value    any    `json:"value,omitempty"`
	Message  string `json:"message,omitempty"`
}

// Validation is the validate part of a rule.
type Validation struct {
	Check
	Message                 string           `json:"message,omitempty"`
	FailureAction           Action           `json:"failureAction,omitempty" enum:"Audit,Enforce"`
	FailureActionOverrides  []ActionOverride `json:"failureActionOverrides,omitempty"`
	AllowExistingViolations *bool            `json:"allowExistingViolations,omitempty" default:"true"`
	PodSecurity             *PodSecurity     `json:"podSecurity,omitempty"`
	CEL                     *CEL             `json:"cel,omitempty"`
	Manifests               any              `json:"manifests,omitempty"`
	Assert                  any              `json:"assert,omitempty"`
}

// Check has the kinds of validation that can be applied to an object, and also to each element of a list.
type Check struct {
	Pattern    any                 `json:"pattern,omitempty"`
	AnyPattern any                 `json:"anyPattern,omitempty"`
	Deny       *Deny               `json:"deny,omitempty"`
	ForEach    []ForEachValidation `json:"foreach,omitempty"`
}

// Deny fails if its conditions hold.
type Deny struct {
	Conditions Conditions `json:"conditions,omitzero"`
}

// Loop is what every kind of foreach has.
type Loop struct {
	List          string         `json:"list,omitempty"`
	Context       []ContextEntry `json:"context,omitempty"`
	Preconditions Conditions     `json:"preconditions,omitzero"`
}

// ForEachValidation checks each element of a list.
type ForEachValidation struct {
	Loop
	Check
	ElementScope *bool `json:"elementScope,omitempty"`
}

// PodSecurity applies a level of the Pod Security Standards.
type PodSecurity struct {
	Level   string                 `json:"level,omitempty" enum:"privileged,baseline,restricted"`
	Version string                 `json:"version,omitempty"`
	Exclude []PodSecurityExclusion `json:"exclude,omitempty"`
}

// PodSecurityExclusion exempts a control, or some values of one of its fields.
type PodSecurityExclusion struct {
	ControlName     string   `json:"controlName"`
	Images          []string `json:"images,omitempty"`
	RestrictedField string   `json:"restrictedField,omitempty"`
	Values          []string `json:"values,omitempty"`
}

// CEL validates as a ValidatingAdmissionPolicy does.
type CEL struct {
	Expressions      []registration.Validation      `json:"expressions,omitempty"`
	Variables        []registration.Variable        `json:"variables,omitempty"`
	ParamKind        *registration.ParamKind        `json:"paramKind,omitempty"`
	ParamRef         *registration.ParamRef         `json:"paramRef,omitempty"`
	AuditAnnotations []registration.AuditAnnotation `json:"auditAnnotations,omitempty"`
	Generate         bool                           `json:"generate,omitempty" default:"false"`
}

// Mutation is the mutate part of a rule. With targets, it changes those and not the request's object.
type Mutation struct {
	Patch
	Targets                      []Target `json:"targets,omitempty"`
	MutateExistingOnPolicyUpdate *bool    `json:"mutateExistingOnPolicyUpdate,omitempty"`
}

// Patch has the kinds of mutation.
type Patch struct {
	PatchStrategicMerge any               `json:"patchStrategicMerge,omitempty"`
	PatchesJSON6902     string            `json:"patchesJson6902,omitempty"`
	ForEach             []ForEachMutation `json:"foreach,omitempty"`
}

// ForEachMutation patches the object once for each element of a list.
type ForEachMutation struct {
	Loop
	Patch
	Order string `json:"order,omitempty" enum:"Ascending,Descending"`
}

// ObjectReference names an object.
type ObjectReference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	ObjectName
	UID string `json:"uid,omitempty"`
}

// Target selects existing objects to mutate.
type Target struct {
	ObjectReference
	Selector      *metav1.LabelSelector `json:"selector,omitempty"`
	Context       []ContextEntry        `json:"context,omitempty"`
	Preconditions Conditions            `json:"preconditions,omitzero"`
}

// Generation is the generate part of a rule.
type Generation struct {
	Template
	ForEach                        []ForEachGeneration `json:"foreach,omitempty"`
	GenerateExisting               *bool               `json:"generateExisting,omitempty"`
	Synchronize                    bool                `json:"synchronize,omitempty"`
	OrphanDownstreamOnPolicyDelete bool                `json:"orphanDownstreamOnPolicyDelete,omitempty"`
}

// Template says which objects to generate, and where their content comes from.
type Template struct {
	ObjectReference
	Data      any        `json:"data,omitempty"`
	Clone     ObjectName `json:"clone,omitzero"`
	CloneList CloneList  `json:"cloneList,omitzero"`
}

// Clones reports whether the content comes from other objects.
func (t Template) Clones() bool { return t.Clone.Name != "" || len(t.CloneList.Kinds) > 0 }

// CloneList selects several objects to copy.
type CloneList struct {
	Namespace string                `json:"namespace,omitempty"`
	Kinds     []string              `json:"kinds,omitempty"`
	Selector  *metav1.LabelSelector `json:"selector,omitempty"`
}

// ForEachGeneration generates objects for each element of a list.
type ForEachGeneration struct {
	Loop
	Template
}

// ImageVerification has the fields of a verifyImages entry that say which images it is for.
type ImageVerification struct {
	Image               string   `json:"image,omitempty"`
	ImageReferences     []string `json:"imageReferences,omitempty"`
	SkipImageReferences []string `json:"skipImageReferences,omitempty"`
}

// ExceptionSpec is the spec of a PolicyException in the group kyverno.io.
type ExceptionSpec struct {
	Exceptions  []ExceptedRules        `json:"exceptions"`
	Match       Match                  `json:"match"`
	Conditions  Conditions             `json:"conditions,omitzero"`
	PodSecurity []PodSecurityExclusion `json:"podSecurity,omitempty"`
	Background  *bool                  `json:"background,omitempty"`
}

// ExceptedRules names rules of a policy. A Policy is named NAMESPACE/NAME.
type ExceptedRules struct {
	PolicyName string   `json:"policyName"`
	RuleNames  []string `json:"ruleNames"`
}
