package helmrelease

import (
	"errors"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/acl"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/dependency"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// Reasons of Ready that Flux's API has no constants for.
const (
	sourceNotReadyReason  = "SourceNotReady"
	valuesErrorReason     = "ValuesError"
	chartVersionReason    = "ChartMutateError"
	clientErrorReason     = "RESTClientError"
	stateErrorReason      = "StateError"
	retriesExceededReason = "RetriesExceeded"
	noTargetReason        = "MissingRollbackTarget"
	awaitingTestsReason   = "AwaitingTests"
	pendingReleaseReason  = "PendingRelease"
)

// outcome is how a part of a pass ends the pass. It is nil if the pass goes on.
type outcome = *controller.Result

func end(result controller.Result) outcome { return &result }

func (p *pass) reconcile() controller.Result {
	if p.Resumed {
		return p.resume()
	}
	for _, prerequisite := range []func() outcome{p.checkSpec, p.syncHelmChart, p.checkDependencies, p.checkSource, p.loadChart, p.checkCluster} {
		if ended := prerequisite(); ended != nil {
			return *ended
		}
	}
	waited := []string{acl.AccessDeniedReason, helmv2.DependencyNotReadyReason, helmv2.ArtifactFailedReason, sourceNotReadyReason, valuesErrorReason, clientErrorReason}
	if ready := p.Condition(meta.ReadyCondition); ready != nil && slices.Contains(waited, ready.Reason) {
		p.MarkUnknown(meta.ReadyCondition, meta.ProgressingReason, "reconciliation in progress")
	}
	if changed := changedTarget(p.Object, p.State.Desired.Chart.Name); changed != "" {
		p.Info(fmt.Sprintf("release target configuration changed (%s): running uninstall for current release", changed))
		return p.removeRelease()
	}
	p.recordAttempt()
	return p.converge()
}

// resume continues a pass whose action has waited.
func (p *pass) resume() controller.Result {
	if ended := p.checkCluster(); ended != nil {
		return *ended
	}
	if p.State.Task == removeTask {
		return p.removeRelease()
	}
	return p.converge()
}

// fail sets Ready to False, and keeps the cause.
func (p *pass) fail(step action.Step, reason, message string, cause error) {
	p.MarkFalse(meta.ReadyCondition, reason, message)
	p.keepCause(step, cause)
}

func (p *pass) keepCause(step action.Step, cause error) {
	p.State.Failure = action.Describe(step, cause)
	p.Fail(cause)
}

func (p *pass) checkSpec() outcome {
	if p.Object.HasChartRef() == p.Object.HasChartTemplate() {
		p.State.Unprepared = true
		return end(controller.Terminal(errors.New("invalid Chart reference")))
	}
	if _, err := health.NewChecker(p.Object.Spec.HealthCheckExprs); err != nil {
		return p.stallOnExpression(err)
	}
	return nil
}

func (p *pass) stallOnExpression(err error) outcome {
	return p.stallOnSpec(meta.InvalidCELExpressionReason, "Reconciliation failed terminally due to configuration error: "+err.Error(), err)
}

func (p *pass) stallOnSpec(reason, message string, err error) outcome {
	p.fail(action.StepSpec, reason, message, err)
	p.MarkStalled(reason, message)
	p.Event(corev1.EventTypeWarning, reason, err.Error(), nil)
	return end(controller.Terminal(err))
}

func (p *pass) checkDependencies() outcome {
	p.MarkReconciling(meta.ProgressingReason, "Fulfilling prerequisites")
	dependsOn := p.Object.Spec.DependsOn
	if len(dependsOn) == 0 {
		return nil
	}
	p.Info(fmt.Sprintf("checking %d dependencies", len(dependsOn)))
	options := dependency.Options{Skip: p.skipWait(), AdditiveExpr: p.flags.Gates[controller.AdditiveCELDependencyCheck]}
	unmet, _ := errors.AsType[*dependency.Error](dependency.Check(p.Home.Reader, p.Object, dependsOn, options))
	if unmet == nil {
		p.Info("all dependencies are ready")
		return nil
	}
	message := unmet.Error()
	switch unmet.Problem {
	case dependency.ExprInvalid:
		return p.stallOnExpression(unmet)
	case dependency.NotFound:
		message = fmt.Sprintf("unable to get '%s/%s' dependency: %v", unmet.Dependency.Namespace, unmet.Dependency.Name, unmet.Cause)
	}
	p.fail(action.StepDependencies, helmv2.DependencyNotReadyReason, message, action.About(FailedObject{Ref: unmet.Dependency}, unmet))
	p.Event(corev1.EventTypeNormal, helmv2.DependencyNotReadyReason, message, nil)
	p.Info(fmt.Sprintf("dependencies do not meet ready condition (%s): retrying in %s", message, p.flags.RequeueDependency))
	p.State.Unprepared = true
	return end(controller.Retry(p.flags.RequeueDependency))
}

func (p *pass) checkSource() outcome {
	if err := checkAccess(p.Object, p.flags); err != nil {
		return p.stallOnSpec(acl.AccessDeniedReason, err.Error(), err)
	}
	ref := sourceOf(p.Object)
	source, err := p.Source(ref)
	if err != nil {
		p.fail(action.StepSource, helmv2.ArtifactFailedReason, "could not get Source object: "+err.Error(), action.About(FailedObject{Ref: ref}, err))
		return end(controller.Backoff(err))
	}
	if problem := sourceProblem(source); problem != "" {
		message := fmt.Sprintf("%s '%s/%s' is not ready: %s", ref.Kind, ref.Namespace, ref.Name, problem)
		p.fail(action.StepSource, sourceNotReadyReason, message, action.About(FailedObject{Ref: ref}, errors.New(message)))
		p.Info(message)
		p.State.Unprepared = true
		return end(controller.Interval(p.flags.RequeueDependency))
	}
	if p.HoldSync != nil && p.HoldSync(p.Ref) {
		p.State.Unprepared = true
		return end(controller.Held())
	}
	return nil
}

// sourceProblem says why a source's artifact cannot be used, or returns "". A source that has failed since it made its
// artifact is still used.
func sourceProblem(source *controller.Source) string {
	if source.Ref.GroupKind() != controller.ExternalArtifact {
		switch unobserved := source.Generation != source.ObservedGeneration; {
		case unobserved && controller.IsFalse(source, meta.ReadyCondition):
			return controller.Condition(source, meta.ReadyCondition).Message
		case unobserved:
			return "latest generation of object has not been reconciled"
		case controller.IsTrue(source, meta.StalledCondition):
			return controller.Condition(source, meta.StalledCondition).Message
		}
	}
	if source.Artifact == nil {
		return "does not have an artifact"
	}
	return ""
}

func (p *pass) loadChart() outcome {
	if err := p.chart.loadValues(); err != nil {
		p.fail(action.StepValues, valuesErrorReason, err.Error(), err)
		p.Event(corev1.EventTypeWarning, valuesErrorReason, err.Error(), nil)
		return end(controller.Backoff(err))
	}
	if err := p.chart.loadFiles(); err != nil {
		p.fail(action.StepSource, helmv2.ArtifactFailedReason, "Could not load chart: "+err.Error(), err)
		p.Event(corev1.EventTypeWarning, helmv2.ArtifactFailedReason, err.Error(), nil)
		return end(controller.Backoff(err))
	}
	if err := p.chart.addDigestToVersion(); err != nil {
		p.fail(action.StepSource, chartVersionReason, err.Error(), err)
		return end(controller.Backoff(err))
	}
	p.State.Desired = desired{Chart: p.chart.metadata, ConfigDigest: p.chart.configDigest()}
	return nil
}

func (p *pass) checkCluster() outcome {
	if err := p.connect(); err != nil {
		p.fail(action.StepCluster, clientErrorReason, err.Error(), err)
		return end(controller.Backoff(err))
	}
	return nil
}

func (p *pass) connect() (err error) {
	p.cluster, err = target.Connect(p.Home, p.Host, controller.HelmController.Name, targetOf(p.Object))
	if missing, ok := errors.AsType[*controller.NotFoundError](err); ok {
		if missing.Ref.Kind == "Secret" {
			err = fmt.Errorf("could not get KubeConfig secret '%s/%s': %w", missing.Ref.Namespace, missing.Ref.Name, controller.NotFound(missing.Ref))
		}
		return action.About(FailedObject{Ref: missing.Ref}, err)
	}
	return err
}

// changedTarget names what has changed so that the current release must be uninstalled first, or returns "".
func changedTarget(hr *helmv2.HelmRelease, chartName string) string {
	switch current := hr.Status.History.Latest(); {
	case current == nil || hr.Status.StorageNamespace == "":
		return ""
	case hr.Status.StorageNamespace != hr.GetStorageNamespace():
		return "storage namespace"
	case current.Namespace != hr.GetReleaseNamespace():
		return "release namespace"
	case current.Name != releaseName(hr):
		return "release name"
	case current.ChartName != chartName && hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyReinstall:
		return "chart name"
	}
	return ""
}

// recordAttempt notes what the pass tries to release. The failures of anything else no longer count.
func (p *pass) recordAttempt() {
	status, want := p.status, p.State.Desired
	isNew := status.LastAttemptedGeneration != p.Object.Generation || status.LastAttemptedRevision != want.Chart.Version ||
		status.LastAttemptedConfigDigest != want.ConfigDigest
	if helmv2.ShouldHandleResetRequest(p.Object) || isNew {
		status.ClearFailures()
	}
	status.StorageNamespace, status.LastAttemptedGeneration = p.Object.GetStorageNamespace(), p.Object.Generation
	status.LastAttemptedRevision, status.LastAttemptedRevisionDigest, status.LastAttemptedConfigDigest = want.Chart.Version, p.chart.ociDigest, want.ConfigDigest
}
