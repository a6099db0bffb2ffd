package policy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Admission runs a cluster's engines in the admission chain. It implements [admit.Engine].
type Admission struct {
	Runners  []*Runner
	Webhooks admit.WebhookMatcher
}

// OwnsWebhook reports whether an engine that is on acts in place of a webhook.
func (e Admission) OwnsWebhook(name string) bool {
	return slices.ContainsFunc(e.Runners, func(r *Runner) bool { return r.IsOn() && r.OwnsWebhook(name) })
}

// OwnsAdmissionPolicy reports whether an engine that is on evaluates a ValidatingAdmissionPolicy itself.
func (e Admission) OwnsAdmissionPolicy(p *registration.ValidatingAdmissionPolicy) bool {
	return slices.ContainsFunc(e.Runners, func(r *Runner) bool { return r.OwnsAdmissionPolicy != nil && r.IsOn() && r.OwnsAdmissionPolicy(p) })
}

// Mutates reports whether any engine could change a write to a target.
func (e Admission) Mutates(target Target) bool {
	return slices.ContainsFunc(e.Runners, func(r *Runner) bool { return r.phasesFor(target).mutates })
}

// Validates reports whether any engine could refuse a write to a target, or report on it.
func (e Admission) Validates(target Target) bool {
	return slices.ContainsFunc(e.Runners, func(r *Runner) bool { return r.phasesFor(target).validates })
}

// Admit calls the engines one after another, each on the last one's result.
func (e Admission) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if admit.ExemptFromWebhooks(a) {
		return nil
	}
	for _, runner := range e.Runners {
		if !runner.phasesFor(admit.TargetOf(a)).mutates || !runner.isDue(a) {
			continue
		}
		if err := runner.mutate(e.newRequest(ctx, runner, a, o)); err != nil {
			return err
		}
	}
	return nil
}

// Validate calls every engine, as the API server calls every validating webhook, and returns the first denial.
func (e Admission) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) (denial error) {
	if admit.ExemptFromWebhooks(a) {
		return nil
	}
	var request *Request // the engines share it, so that its objects are converted once
	for _, runner := range e.Runners {
		if runner.phasesFor(admit.TargetOf(a)).validates {
			if request == nil {
				request = e.newRequest(ctx, runner, a, o)
			}
			if err := runner.conclude(ctx, runner.Policies().Validate(request)); denial == nil {
				denial = err
			}
		}
	}
	return denial
}

func (e Admission) newRequest(ctx context.Context, runner *Runner, a admission.Attributes, o admission.ObjectInterfaces) *Request {
	return &Request{Attributes: a, Cluster: runner.cluster, ctx: ctx, interfaces: o, webhooks: e.Webhooks}
}

// isDue reports whether the engine is called in this round of mutation. In the second round, it is called only if it
// asks for that and something else has changed the object since.
func (r *Runner) isDue(a admission.Attributes) bool {
	round := a.GetReinvocationContext()
	if !round.IsReinvoke() {
		return true
	}
	last, ok := round.Value(r.Name).(runtime.Object)
	return ok && !equality.Semantic.DeepEqual(last, a.GetObject())
}

func (r *Runner) mutate(request *Request) error {
	response := r.Policies().Mutate(request)
	if err := r.conclude(request.ctx, response); err != nil || request.GetObject() == nil {
		return err
	}
	if response.Object != nil {
		text, err := json.Marshal(response.Object)
		if err == nil {
			err = admit.ReplaceObject(text, request.Versioned(), request.interfaces)
		}
		if err != nil {
			return apierrors.NewInternalError(err)
		}
	}
	// The engines are the last to mutate, and the one that asks to be called again is the last of those. So if nothing
	// has changed the object by now, there is no second round.
	if round := request.GetReinvocationContext(); r.Reinvoke && (round.ShouldReinvoke() || !shortcuts.Enabled()) {
		round.SetValue(r.Name, request.GetObject().DeepCopyObject())
	}
	return nil
}

// conclude passes on a response's warnings and results, makes a notice of each rule that was not evaluated, and returns
// the denial.
func (r *Runner) conclude(ctx context.Context, response Response) error {
	for _, text := range response.Warnings {
		warning.AddWarning(ctx, "", text)
	}
	onResult, _ := ctx.Value(onResultKey{}).(func(Result))
	for i := range response.Results {
		response.Results[i].Engine = r.Name
		result := response.Results[i]
		if result.Outcome == NotEvaluated {
			r.cluster.Notice(result.Policy, result.Notice())
		}
		if onResult != nil {
			onResult(result)
		}
	}
	denial := response.denial()
	if r.Waived && errors.As(denial, &DenialError{}) {
		return nil
	}
	return denial
}

type onResultKey struct{}

// WithOnResult returns a context in which admission passes each result to a function.
func WithOnResult(ctx context.Context, onResult func(Result)) context.Context {
	return context.WithValue(ctx, onResultKey{}, onResult)
}
