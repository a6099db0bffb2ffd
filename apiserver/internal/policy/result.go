package policy

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
)

// Outcome says what a rule did about a request.
type Outcome string

// The outcomes. A rule that passes or does not match has no result.
const (
	// Deny is a violation that refuses the request.
	Deny Outcome = "deny"
	// Warn is a violation that the client is warned of.
	Warn Outcome = "warn"
	// Audit is a violation that is only recorded.
	Audit Outcome = "audit"
	// NotEvaluated is a rule that matches the request, but needs something from outside the cluster, is not modelled,
	// or exceeds a limit. The request is allowed, and the policy gets a notice.
	NotEvaluated Outcome = "not-evaluated"
	// Invalid is a write of a policy that the engine accepts but cannot use, such as Rego that does not compile.
	Invalid Outcome = "invalid"
)

// Result is what one rule found in one request.
type Result struct {
	// Engine is the engine's name. An engine need not set it.
	Engine string
	// Policy is the object that has the rule: a Constraint, a ClusterPolicy, and so on. It is empty for a rule of the
	// engine's own settings.
	Policy Ref
	// Template is the object that has the rule's code, if that is not Policy.
	Template Ref
	// Rule is the rule's name, if the policy names its rules.
	Rule    string
	Outcome Outcome
	// Message is the rule's own message. For NotEvaluated it is the reason, such as "it calls http.send", which
	// must not depend on the request: each distinct reason is one notice.
	Message string
	// Field is the path of the offending field, such as spec.containers[0].image, if the engine knows it.
	Field string
}

// Notice returns the text of the notice about a rule that was not evaluated.
func (r Result) Notice() string {
	subject := "the policy"
	if r.Rule != "" {
		subject = "rule " + r.Rule
	}
	return subject + " is not evaluated, so it neither refuses nor changes anything: " + r.Message
}

// DenialError is an engine's denial of a request, with the rules that caused it.
type DenialError struct {
	*apierrors.StatusError
	Results []Result
}

func (e DenialError) Unwrap() error { return e.StatusError }

// denial returns a response's denial, as a [DenialError] if any rule caused it.
func (r Response) denial() error {
	denials := slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return result.Outcome != Deny })
	if status, ok := errors.AsType[*apierrors.StatusError](r.Denial); ok && len(denials) > 0 {
		return DenialError{StatusError: status, Results: denials}
	}
	return r.Denial
}

// Denied returns the error with which the API server passes on a webhook's denial.
func Denied(webhook string, code int32, reason metav1.StatusReason, message string) error {
	return webhookerrors.ToStatusErr(webhook, &metav1.Status{Code: code, Reason: reason, Message: message})
}
