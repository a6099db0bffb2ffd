package kustomization

import (
	"fmt"
	"maps"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// progress is what a pass remembers while it waits.
type progress struct {
	// Step is where the pass continues.
	Step Step `json:"step"`
	// The artifact that the pass works on.
	Revision       string `json:"revision"`
	OriginRevision string `json:"originRevision,omitempty"`
	// Digest identifies the built objects in the history.
	Digest string `json:"digest,omitempty"`

	Apply       ssa.Run         `json:"apply"`
	JobsWithTTL []apiserver.Ref `json:"jobsWithTTL,omitempty"`
	Health      *healthCheck    `json:"health,omitempty"`
	Termination *termination    `json:"termination,omitempty"`

	// held is set if the pass has ended without doing anything, because of HoldSync.
	held bool
}

type runtimePass = controller.Pass[*kustomizev1.Kustomization, progress]

// pass is one call into a pass: its start, or its continuation after a wait.
type pass struct {
	*runtimePass
	controller *Controller
	flags      controller.Flags
	checker    health.Checker
	target     target.Client
	// state is what others can learn about the pass. It is saved when the call returns.
	state State
}

func newPass(c *Controller, p *runtimePass) *pass {
	return &pass{runtimePass: p, controller: c, state: c.State(p.Ref)}
}

func (p *pass) run(work func(*pass) controller.Result) controller.Result {
	p.flags, p.state.Waiting = p.controller.flags(), nil
	result := work(p)
	p.controller.saveState(p.Object, p.state)
	return result
}

// reconcile starts a pass, or continues it at the step that has waited.
func (p *pass) reconcile() controller.Result {
	var err error
	if p.checker, err = p.controller.checkerFor(p.Object); err != nil {
		return p.stallOnExpression(CompileExpressions, err)
	}
	switch p.State.Step {
	case "":
		return p.checkPreconditions()
	case announce:
		p.markFetching()
		return controller.Wait(applyTime - announceTime)
	case Fetch:
		return p.fetchAndBuild()
	}
	if err := p.connect(); err != nil {
		return p.fail(Connect, err)
	}
	if p.State.Step == Apply {
		return p.continueApply()
	}
	return p.pollHealth()
}

func (p *pass) connect() (err error) {
	p.target, err = target.Connect(p.Home, p.Host, controller.KustomizeController.Name, p.controller.targetOf(p.Object))
	return err
}

// startStep says in the Reconciling condition what the pass is doing, as in "Building manifests".
func (p *pass) startStep(activity string) string {
	message := fmt.Sprintf("%s for revision %s with a timeout of %s", activity, p.State.Revision, p.Object.GetTimeout())
	p.MarkReconciling(meta.ProgressingReason, message)
	return message
}

// failureReasons has the reason of the Ready condition after each step that can fail.
var failureReasons = map[Step]string{
	GetSource: meta.ArtifactFailedReason, CheckDependencies: meta.DependencyNotReadyReason, Fetch: meta.ArtifactFailedReason,
	Connect: meta.ReconciliationFailedReason, Build: meta.BuildFailedReason, Apply: meta.ReconciliationFailedReason,
	Prune: meta.PruneFailedReason, CheckHealth: meta.HealthCheckFailedReason,
}

// markFailed records a failure in the Ready condition, and as data.
func (p *pass) markFailed(step Step, reason string, err error) {
	p.MarkFalse(meta.ReadyCondition, reason, err.Error())
	p.Fail(err)
	p.state.Failure = newFailure(step, err)
	p.state.Failure.Revision = p.State.Revision
}

// fail ends a pass that has got past its dependencies.
func (p *pass) fail(step Step, err error) controller.Result {
	p.markFailed(step, failureReasons[step], err)
	if step == Connect {
		err = fmt.Errorf("failed to build kube client: %w", err)
	} else if step != Fetch && step != Build {
		p.addToHistory(failureReasons[step])
	}
	retry := p.Object.GetRetryInterval()
	p.Error(err, fmt.Sprintf("Reconciliation failed after %s, next try in %s", p.elapsed(), retry), "revision", p.State.Revision)
	p.event(corev1.EventTypeWarning, err.Error())
	return controller.Retry(retry)
}

// stall ends a pass for good. Only a change to the Kustomization or its source starts another.
func (p *pass) stall(step Step, reason string, err error) controller.Result {
	p.markFailed(step, reason, err)
	p.MarkStalled(reason, err.Error())
	p.event(corev1.EventTypeWarning, err.Error())
	p.Error(err, "Reconciler error")
	return controller.Done()
}

func (p *pass) stallOnExpression(step Step, err error) controller.Result {
	p.Object.Status.ObservedGeneration = p.Object.Generation
	err = fmt.Errorf("Reconciliation failed terminally due to configuration error: %w", err)
	return p.stall(step, meta.InvalidCELExpressionReason, &causeError{cause: InvalidExpression, error: err})
}

func (p *pass) succeed() controller.Result {
	status := &p.Object.Status
	status.LastAppliedRevision, status.LastAppliedOriginRevision = p.State.Revision, p.State.OriginRevision
	p.MarkTrue(meta.ReadyCondition, meta.ReconciliationSucceededReason, "Applied revision: "+p.State.Revision)
	p.addToHistory(meta.ReconciliationSucceededReason)
	p.state.Failure = nil
	return controller.Interval(p.Object.GetRequeueAfter())
}

func (p *pass) addToHistory(outcome string) {
	metadata := map[string]string{"revision": p.State.Revision}
	if p.State.OriginRevision != "" {
		metadata["originRevision"] = p.State.OriginRevision
	}
	p.Object.Status.History.Upsert(p.State.Digest, p.Timestamp().Time, p.elapsed(), outcome, metadata)
}

func (p *pass) elapsed() time.Duration { return p.Now().Sub(p.Began) }

// finish runs at the end of every pass, also of one that did no work.
func (p *pass) finish(result controller.Result) {
	k := p.Object
	if k.DeletionTimestamp != nil && result.IsDone() {
		p.controller.states().Delete(k.Namespace, k.Name)
	} else if p.Suspended {
		p.state.Waiting = nil
		p.controller.saveState(k, p.state)
	}
	if p.State.held {
		return
	}
	if reconciling := p.Condition(meta.ReconcilingCondition); controller.IsTrue(k, meta.ReadyCondition) {
		p.DeleteCondition(meta.ReconcilingCondition)
		k.Status.ObservedGeneration = k.Generation
	} else if reconciling != nil && controller.IsFalse(k, meta.ReadyCondition) {
		p.MarkReconciling(meta.ProgressingWithRetryReason, reconciling.Message)
	}
	if controller.IsReady(k) && !k.Spec.Suspend {
		message := fmt.Sprintf("Reconciliation finished in %s, next run in %s", p.elapsed(), k.Spec.Interval.Duration)
		p.Info(message, "revision", k.Status.LastAttemptedRevision)
		annotations := eventAnnotations(k.Status.LastAppliedRevision, k.Status.LastAppliedOriginRevision)
		annotations[keyPrefix+"commit_status"] = "update"
		p.Event(corev1.EventTypeNormal, p.Condition(meta.ReadyCondition).Reason, message, annotations)
	}
}

const keyPrefix = "kustomize.toolkit.fluxcd.io/"

// event records an Event, with the reason that the Ready condition has now.
func (p *pass) event(eventType, message string) {
	reason := "info"
	if ready := p.Condition(meta.ReadyCondition); ready != nil {
		reason = ready.Reason
	} else if eventType == corev1.EventTypeWarning {
		reason = "error"
	}
	p.Event(eventType, reason, message, eventAnnotations(p.State.Revision, p.State.OriginRevision))
}

func eventAnnotations(revision, originRevision string) map[string]string {
	annotations := map[string]string{keyPrefix + "revision": revision, keyPrefix + "originRevision": originRevision}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations
}
