// Package api has Gatekeeper's kinds: their Go types, their CRDs, and the CRD that a ConstraintTemplate makes.
package api

import (
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API groups. Every group of Gatekeeper's ends in GroupSuffix.
const (
	GroupSuffix      = ".gatekeeper.sh"
	ConstraintsGroup = "constraints" + GroupSuffix
	MutationsGroup   = "mutations" + GroupSuffix
)

// The kinds that the engine reads, apart from the constraints.
var (
	TemplateKind       = schema.GroupKind{Group: "templates" + GroupSuffix, Kind: "ConstraintTemplate"}
	ConfigKind         = schema.GroupKind{Group: "config" + GroupSuffix, Kind: "Config"}
	SyncSetKind        = schema.GroupKind{Group: "syncset" + GroupSuffix, Kind: "SyncSet"}
	ExpansionKind      = schema.GroupKind{Group: "expansion" + GroupSuffix, Kind: "ExpansionTemplate"}
	AssignKind         = schema.GroupKind{Group: MutationsGroup, Kind: "Assign"}
	AssignImageKind    = schema.GroupKind{Group: MutationsGroup, Kind: "AssignImage"}
	AssignMetadataKind = schema.GroupKind{Group: MutationsGroup, Kind: "AssignMetadata"}
	ModifySetKind      = schema.GroupKind{Group: MutationsGroup, Kind: "ModifySet"}

	// MutatorKinds is in the order in which mutators run.
	MutatorKinds = []schema.GroupKind{AssignKind, AssignImageKind, AssignMetadataKind, ModifySetKind}
)

// TemplateSpec is the spec of a ConstraintTemplate.
type TemplateSpec struct {
	CRD struct {
		Spec struct {
			Names struct {
				Kind       string   `json:"kind,omitempty"`
				ShortNames []string `json:"shortNames,omitempty"`
			} `json:"names,omitzero"`
			Validation Validation `json:"validation,omitzero"`
		} `json:"spec,omitzero"`
	} `json:"crd,omitzero"`
	Targets []Target `json:"targets,omitempty"`
}

// Kind returns the kind of the template's constraints.
func (s TemplateSpec) Kind() string { return s.CRD.Spec.Names.Kind }

// Validation has the schema of a constraint's parameters.
type Validation struct {
	// LegacySchema allows a schema that is not structural, and keeps parameters that it does not list.
	LegacySchema    *bool                `json:"legacySchema,omitempty"`
	OpenAPIV3Schema runtime.RawExtension `json:"openAPIV3Schema,omitzero"`
}

// Target has a template's code.
type Target struct {
	Target     string   `json:"target,omitempty"`
	Rego       string   `json:"rego,omitempty"`
	Libs       []string `json:"libs,omitempty"`
	Operations []string `json:"operations,omitempty"`
	Code       []struct {
		Engine string               `json:"engine"`
		Source apiextensionsv1.JSON `json:"source"`
	} `json:"code,omitempty"`
}

// RegoSource is the source of code whose engine is Rego.
type RegoSource struct {
	Rego    string   `json:"rego"`
	Libs    []string `json:"libs"`
	Version string   `json:"version"`
}

// CELSource is the source of code whose engine is K8sNativeValidation.
type CELSource struct {
	Validations   []registration.Validation       `json:"validations"`
	Variables     []registration.Variable         `json:"variables"`
	FailurePolicy *registration.FailurePolicyType `json:"failurePolicy"`
	GenerateVAP   *bool                           `json:"generateVAP"`
	// Gatekeeper reads this field under a name in the singular.
	MatchConditions []registration.MatchCondition `json:"matchCondition"`
}

// ConstraintSpec is the spec of a constraint of any kind.
type ConstraintSpec struct {
	Match                    Match                `json:"match,omitzero"`
	Parameters               apiextensionsv1.JSON `json:"parameters,omitzero"`
	EnforcementAction        string               `json:"enforcementAction,omitempty"`
	ScopedEnforcementActions []struct {
		Action            string `json:"action,omitempty"`
		EnforcementPoints []struct {
			Name string `json:"name,omitempty"`
		} `json:"enforcementPoints,omitempty"`
	} `json:"scopedEnforcementActions,omitempty"`
}

// GVK names a kind in one version.
type GVK struct {
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind,omitempty"`
}

// ConfigSpec is the spec of the Config.
type ConfigSpec struct {
	Match []struct {
		Processes          []string   `json:"processes,omitempty"`
		ExcludedNamespaces []Wildcard `json:"excludedNamespaces,omitempty"`
	} `json:"match,omitempty"`
	Sync struct {
		SyncOnly []GVK `json:"syncOnly,omitempty"`
	} `json:"sync,omitzero"`
	Readiness  runtime.RawExtension `json:"readiness,omitzero"`
	Validation runtime.RawExtension `json:"validation,omitzero"`
}

// Excludes reports whether a process, such as "webhook" or "audit", ignores a namespace.
func (s ConfigSpec) Excludes(process, namespace string) bool {
	for _, entry := range s.Match {
		if namespace != "" && listsOrStar(entry.Processes, process) && anyMatches(entry.ExcludedNamespaces, namespace) {
			return true
		}
	}
	return false
}

// SyncSetSpec is the spec of a SyncSet.
type SyncSetSpec struct {
	GVKs []GVK `json:"gvks,omitempty"`
}

// ExpansionSpec is the spec of an ExpansionTemplate.
type ExpansionSpec struct {
	ApplyTo           []ApplyTo `json:"applyTo,omitempty"`
	TemplateSource    string    `json:"templateSource,omitempty"`
	GeneratedGVK      GVK       `json:"generatedGVK,omitzero"`
	EnforcementAction string    `json:"enforcementAction,omitempty"`
}

// ApplyTo lists the kinds that a mutator or an ExpansionTemplate applies to. It has no wildcards.
type ApplyTo struct {
	Groups     []string `json:"groups,omitempty"`
	Versions   []string `json:"versions,omitempty"`
	Kinds      []string `json:"kinds,omitempty"`
	Operations []string `json:"operations,omitempty"`
}

// Applies reports whether any entry lists a kind and an operation. An empty version or operation means any.
func Applies(entries []ApplyTo, kind schema.GroupVersionKind, operation string) bool {
	return slices.ContainsFunc(entries, func(a ApplyTo) bool {
		return slices.Contains(a.Groups, kind.Group) && slices.Contains(a.Kinds, kind.Kind) &&
			(kind.Version == "" || slices.Contains(a.Versions, kind.Version)) &&
			(operation == "" || Allows(a.Operations, operation))
	})
}

// MutatorSpec is the spec of a mutator. Each kind has only some of the fields.
type MutatorSpec struct {
	ApplyTo    []ApplyTo         `json:"applyTo,omitempty"`
	Match      Match             `json:"match,omitzero"`
	Location   string            `json:"location,omitempty"`
	Parameters MutatorParameters `json:"parameters,omitzero"`
}

// MutatorParameters says what a mutator writes.
type MutatorParameters struct {
	PathTests []struct {
		SubPath   string `json:"subPath,omitempty"`
		Condition string `json:"condition,omitempty" enum:"MustExist,MustNotExist"`
	} `json:"pathTests,omitempty"`

	Assign struct {
		Value        *apiextensionsv1.JSON `json:"value,omitempty"`
		FromMetadata *struct {
			Field string `json:"field,omitempty"`
		} `json:"fromMetadata,omitempty"`
		ExternalData *runtime.RawExtension `json:"externalData,omitempty"`
	} `json:"assign,omitzero"`

	AssignDomain string `json:"assignDomain,omitempty"`
	AssignPath   string `json:"assignPath,omitempty"`
	AssignTag    string `json:"assignTag,omitempty"`

	Operation string `json:"operation,omitempty" enum:"merge,prune"`
	Values    struct {
		FromList []apiextensionsv1.JSON `json:"fromList,omitempty"`
	} `json:"values,omitzero" schema:"opaque"`
}

// Match selects objects. An object must pass every field that is set.
type Match struct {
	Source             string                `json:"source,omitempty" enum:"All,Generated,Original"`
	Kinds              []MatchKinds          `json:"kinds,omitempty"`
	Scope              string                `json:"scope,omitempty"`
	Namespaces         []Wildcard            `json:"namespaces,omitempty"`
	ExcludedNamespaces []Wildcard            `json:"excludedNamespaces,omitempty"`
	LabelSelector      *metav1.LabelSelector `json:"labelSelector,omitempty"`
	NamespaceSelector  *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	Name               Wildcard              `json:"name,omitempty"`
}

// MatchKinds selects each of its kinds in each of its groups.
type MatchKinds struct {
	APIGroups []string `json:"apiGroups,omitempty"`
	Kinds     []string `json:"kinds,omitempty"`
}
