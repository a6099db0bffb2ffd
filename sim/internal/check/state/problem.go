package state

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// Problem is a finding before it has been compared with the base.
type Problem struct {
	Rule Rule
	// Verdict, if it is set, replaces the rule's. It is Unknown for a problem that rests on a guess alone.
	Verdict report.Verdict
	// Warning keeps the problem from affecting the verdict or the outcome.
	Warning bool
	// Inherited is true for a problem that the base or a parent causes, so that it is not new.
	Inherited bool

	// Object is empty for a problem with the app as a whole.
	Object apiserver.Ref
	Reason Reason
	// Subject is what the reason is about: a field, an image, another object. It is the same at any revision.
	Subject string

	Cause, Remedy string
	Events        []string
	report.Place
	// Field is the path of the field at fault, if it is known.
	Field string
	// Related is another object whose edit may have caused the problem.
	Related apiserver.Ref
	// Policies has the rules of policy engines that the object fails.
	Policies []Policy
}

// Policy is one rule of a policy engine. Ref is empty for a rule of the engine's own settings.
type Policy struct {
	Engine string
	Ref    apiserver.Ref
	Rule   string
}

// Same reports whether two problems, usually of different revisions, are one problem. A reason can show up
// under several rules: a missing Secret stalls a first rollout, but degrades a later one.
func (p Problem) Same(other Problem) bool {
	return p.Object == other.Object && p.Reason == other.Reason && p.Subject == other.Subject &&
		(p.Rule == other.Rule || p.Reason != "") && (p.Verdict == report.Unknown) == (other.Verdict == report.Unknown)
}

// Rule is the name of a rule. Package rules has the table that describes each.
type Rule string

// The rules.
const (
	Apply             Rule = "apply"
	Blocked           Rule = "blocked"
	BrokenReference   Rule = "broken-reference"
	ChartVersion      Rule = "chart-version"
	Ciphertext        Rule = "ciphertext"
	Compare           Rule = "compare"
	Deletion          Rule = "deletion"
	DependencyCycle   Rule = "dependency-cycle"
	Drift             Rule = "drift"
	DroppedPort       Rule = "dropped-port"
	EditedFacts       Rule = "edited-facts"
	Fight             Rule = "fight"
	FightUnderLoad    Rule = "fight-under-load"
	GeneratesNothing  Rule = "generates-nothing"
	GeneratorFails    Rule = "generator"
	GeneratePaths     Rule = "generate-paths"
	GuardedTemplate   Rule = "guarded-template"
	HookFails         Rule = "hook"
	Ignored           Rule = "ignored"
	MissingDependency Rule = "missing-dependency"
	MissingInput      Rule = "missing-input"
	NewAssumption     Rule = "new-assumption"
	NotCreated        Rule = "not-created"
	NotJudged         Rule = "not-judged"
	NotPruned         Rule = "not-pruned"
	NotSynced         Rule = "not-synced"
	Outage            Rule = "outage"
	Render            Rule = "render"
	RollingSyncOff    Rule = "rolling-sync-off"
	SameName          Rule = "same-name"
	Spec              Rule = "spec"
	StalledRelease    Rule = "stalled-release"
	Stuck             Rule = "stuck"
	Suspended         Rule = "suspended"
	SyncWindow        Rule = "sync-window"
	TooLarge          Rule = "too-large"
	Unexplained       Rule = "unexplained"
	Unhealthy         Rule = "unhealthy"
	UnknownField      Rule = "unknown-field"
	UnknownValue      Rule = "unknown-value"
	UnstableRender    Rule = "unstable-render"
	Wait              Rule = "wait"
	Warning           Rule = "warning"
)

// The rules about Gatekeeper and Kyverno.
const (
	PolicyInvalid      Rule = "policy-invalid"
	PolicyNotEvaluated Rule = "policy-not-evaluated"
	PolicyRefuses      Rule = "policy-refuses"
	PolicyRefusesPods  Rule = "policy-refuses-pods"
	PolicyWarning      Rule = "policy-warning"
)

// Reason is the cause of a problem, in a form that programs can compare. It is empty if the rule says enough.
type Reason string

// The reasons why sources give no objects.
const (
	RenderFailed      Reason = "RenderFailed"
	RevisionNotFound  Reason = "RevisionNotFound"
	PathNotFound      Reason = "PathNotFound"
	SourceNotFound    Reason = "SourceNotFound"
	SourceFails       Reason = "SourceFails"
	UnsetVariable     Reason = "UnsetVariable"
	InputUnavailable  Reason = "InputUnavailable"
	ValuesUnavailable Reason = "ValuesUnavailable"
)

// SchemaUnavailable is the reason why a custom resource is not validated.
const SchemaUnavailable Reason = "SchemaUnavailable"

// The reasons why an object is refused.
const (
	InvalidField      Reason = "InvalidField"
	ImmutableField    Reason = "ImmutableField"
	UndeclaredField   Reason = "UndeclaredField"
	WrongType         Reason = "WrongType"
	KindNotServed     Reason = "KindNotServed"
	NamespaceNotFound Reason = "NamespaceNotFound"
	NotPermitted      Reason = "NotPermitted"
	AdmissionDenied   Reason = "AdmissionDenied"
	PolicyDenied      Reason = "PolicyDenied"
	ServerError       Reason = "ServerError"
	Malformed         Reason = "Malformed"
)

// The reasons why an object is unhealthy, or is waited for.
const (
	ObjectNotFound     Reason = "ObjectNotFound"
	KeyNotFound        Reason = "KeyNotFound"
	PodsRefused        Reason = "PodsRefused"
	Unschedulable      Reason = "Unschedulable"
	ContainerFails     Reason = "ContainerFails"
	ImageNotPulled     Reason = "ImageNotPulled"
	ContainerWaits     Reason = "ContainerWaits"
	PodNotReady        Reason = "PodNotReady"
	ClaimUnbound       Reason = "ClaimUnbound"
	FinalizerRemains   Reason = "FinalizerRemains"
	ControllerAbsent   Reason = "ControllerAbsent"
	MetricsUnavailable Reason = "MetricsUnavailable"
	UpdateAborted      Reason = "UpdateAborted"
	ChildInTrouble     Reason = "ChildInTrouble"
)

// OtherWriter is the reason why an object drifts or is fought over: something other than its app writes to it.
const OtherWriter Reason = "OtherWriter"
