// Package verdict has the result of one rule for one request.
package verdict

import (
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Status says how a rule ended.
type Status int

// The statuses. All but the last are Kyverno's own.
const (
	Skip Status = iota
	Pass
	Fail
	Error
	NotEvaluated
)

// Verdict is the result of a rule. The zero value means that the rule does not apply.
type Verdict struct {
	Status  Status
	Message string
	// Field is the path of the offending field, if it is known.
	Field string
}

// Passed is the verdict of a rule that applies and finds nothing wrong.
var Passed = Verdict{Status: Pass}

// Failed returns the verdict of a violation.
func Failed(message, field string) Verdict { return Verdict{Fail, message, field} }

// Errored returns the verdict of a rule that ends in an error, as it would in Kyverno.
func Errored(context string, err error) Verdict {
	return Verdict{Status: Error, Message: context + ": " + err.Error()}
}

// Of evaluates a rule within a budget. The verdict is NotEvaluated if the rule is stopped.
func Of(reads *reuse.Reads, evaluate func(*budget.Budget) Verdict) (v Verdict) {
	if stopped := budget.Run(func(b *budget.Budget) { v = evaluate(b) }); stopped != "" {
		v = Verdict{Status: NotEvaluated, Message: stopped}
	}
	if v.Status == Error || v.Status == NotEvaluated {
		reads.MarkNotReusable() // the message may quote any value
	}
	return v
}
