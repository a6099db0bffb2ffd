package helmrelease

import (
	"fmt"
	"maps"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file writes the outcome of a task to the status, and records its Event.

// reportAction reports the action that has just ended. It returns its failure if the storage shows nothing of it.
func (p *pass) reportAction() error {
	done := p.State.Action
	if done.Inventory != nil {
		p.status.Inventory = done.Inventory.DeepCopy()
	}
	switch p.State.Task {
	case installTask:
		p.status.ClearHistory()
		p.reportRelease(helmv2.ReleaseActionInstall, helmv2.InstallSucceededReason, helmv2.InstallFailedReason)
	case upgradeTask:
		p.reportRelease(helmv2.ReleaseActionUpgrade, helmv2.UpgradeSucceededReason, helmv2.UpgradeFailedReason)
	case testTask:
		p.reportTest()
	case rollbackTask:
		p.reportRollback()
	case uninstallTask:
		p.reportUninstallRemediation()
	}
	if p.State.Task != uninstallTask {
		p.summarize()
	}
	if !p.State.Task.remediates() { // the failure that is being remediated matters more
		p.recordAction(done.Failure())
	}
	if failure := done.Failure(); failure != nil && len(done.Written) == 0 {
		return failure
	}
	return nil
}

func (p *pass) reportRelease(kind helmv2.ReleaseAction, succeeded, failed string) {
	done, status, chart := p.State.Action, p.status, p.State.Desired.Chart
	status.LastAttemptedReleaseAction = kind
	status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: p.Now().Sub(done.Began)}
	status.History = historyAfterRelease(status.History, done.Written, kind, status.LastAttemptedRevisionDigest)
	p.DeleteCondition(helmv2.TestSuccessCondition, helmv2.RemediatedCondition)
	if failure := done.Failure(); failure != nil {
		if len(done.Written) > 0 {
			p.Object.GetActiveRemediation().IncrementFailureCount(p.Object)
		}
		attempt := &helmv2.Snapshot{ChartVersion: chart.Version, AppVersion: chart.AppVersion, ConfigDigest: p.State.Desired.ConfigDigest, OCIDigest: status.LastAttemptedRevisionDigest}
		subject := fmt.Sprintf("%s/%s with chart %s@%s", p.Object.GetReleaseNamespace(), p.Object.GetReleaseName(), chart.Name, chart.Version)
		p.reportFailure(helmv2.ReleasedCondition, failed, fmt.Sprintf("Helm %s failed for release %s", kind, subject), failure, attempt)
		return
	}
	current := status.History.Latest()
	p.reportSuccess(helmv2.ReleasedCondition, succeeded, releasedMessage(kind, current), current)
	if p.Object.GetTest().Enable {
		p.MarkUnknown(helmv2.TestSuccessCondition, awaitingTestsReason, fmt.Sprintf("Helm release %s is awaiting tests", describe(current)))
	}
	if activeRetry(p.Object) != nil {
		status.ClearFailures()
	}
	if kind == helmv2.ReleaseActionUpgrade && p.Object.GetUpgrade().PreserveValues {
		// For the rest of this pass the merged values are the desired ones. The next pass upgrades again.
		p.State.Desired.ConfigDigest = current.ConfigDigest
	}
}

func releasedMessage(kind helmv2.ReleaseAction, current *helmv2.Snapshot) string {
	return fmt.Sprintf("Helm %s succeeded for release %s", kind, describe(current))
}

func (p *pass) reportTest() {
	done := p.State.Action
	p.status.History = historyAfterRewrite(p.status.History, done.Written...)
	current := p.status.History.Latest()
	if failure := done.Failure(); failure != nil {
		p.reportFailure(helmv2.TestSuccessCondition, helmv2.TestFailedReason, "Helm test failed for release "+describe(current), failure, current)
		if remediation := p.Object.GetActiveRemediation(); remediation != nil && current.TestHooks != nil && !ignoresTestFailures(p.Object) {
			remediation.IncrementFailureCount(p.Object)
		}
		return
	}
	count := "no test hooks"
	if n := len(current.GetTestHooks()); n == 1 {
		count = "1 test hook completed successfully"
	} else if n > 1 {
		count = fmt.Sprintf("%d test hooks completed successfully", n)
	}
	p.reportSuccess(helmv2.TestSuccessCondition, helmv2.TestSucceededReason, fmt.Sprintf("Helm test succeeded for release %s: %s", describe(current), count), current)
}

func (p *pass) reportRollback() {
	done := p.State.Action
	restored := p.status.History.Previous(ignoresTestFailures(p.Object)).DeepCopy()
	restored.ConfigDigest = p.State.Desired.ConfigDigest // the Event has the digest of the values that failed
	p.status.History = historyAfterRollback(p.status.History, done.Written, done.Version)
	p.reportRemediation("Helm rollback to previous release ", helmv2.RollbackSucceededReason, helmv2.RollbackFailedReason, restored)
}

func (p *pass) reportUninstallRemediation() {
	p.status.History = historyAfterUninstall(p.status.History, p.State.Action.Written, helmv2.ReleaseActionUninstallRemediation)
	p.reportRemediation("Helm uninstall remediation for release ", helmv2.UninstallSucceededReason, helmv2.UninstallFailedReason, p.status.History.Latest())
}

func (p *pass) reportRemediation(prefix, succeeded, failed string, revision *helmv2.Snapshot) {
	if failure := p.State.Action.Failure(); failure != nil {
		p.reportFailure(helmv2.RemediatedCondition, failed, prefix+describe(revision)+" failed", failure, revision)
	} else {
		p.reportSuccess(helmv2.RemediatedCondition, succeeded, prefix+describe(revision)+" succeeded", revision)
	}
}

// unlock marks a pending revision as failed. No action is running, so an earlier one must have been interrupted.
func (p *pass) unlock() error {
	defer p.summarize()
	releases := p.helm().Storage
	last, err := releases.Last()
	if err != nil {
		return err
	}
	pending := last.Snapshot()
	subject := fmt.Sprintf("Helm release %s in %s state", describe(&pending), pending.Status)
	last.SetStatus(common.StatusFailed, fmt.Sprintf("Release unlocked from stale '%s' state", pending.Status))
	if err := releases.Update(last, p.Now()); err != nil {
		p.reportFailure(helmv2.ReleasedCondition, pendingReleaseReason, "Unlock of "+subject+" failed", err, &pending)
		return err
	}
	p.status.History = historyAfterRewrite(p.status.History, last.Snapshot())
	p.MarkFalse(helmv2.ReleasedCondition, pendingReleaseReason, "Unlocked "+subject)
	p.eventAbout(&pending, corev1.EventTypeNormal, pendingReleaseReason, "Unlocked "+subject)
	return nil
}

// reportState writes what the state itself shows, before any task.
func (p *pass) reportState(found state, next task, drift []difference) {
	current := p.status.History.Latest()
	if found == drifted {
		message := fmt.Sprintf("Cluster state of release %s has drifted from the desired state:\n%s", current.FullReleaseName(), describeDrift(drift))
		p.MarkTrue(helmv2.DriftedCondition, helmv2.DriftDetectedReason, message)
		p.Event(corev1.EventTypeWarning, helmv2.DriftDetectedReason, message, nil)
	}
	settled := found == inSync && next == noTask
	// The spec has been reverted to what a rollback restored, or to what a failed attempt never replaced.
	if remediated := p.Condition(helmv2.RemediatedCondition); (settled || found == untested) && remediated != nil && remediated.Status == metav1.ConditionTrue {
		p.DeleteCondition(helmv2.RemediatedCondition)
		p.MarkTrue(helmv2.ReleasedCondition, helmv2.UpgradeSucceededReason, releasedMessage(helmv2.ReleaseActionUpgrade, current))
	}
	if !settled {
		return
	}
	if released := p.Condition(helmv2.ReleasedCondition); released != nil && released.Reason == helmv2.InstallFailedReason {
		p.MarkTrue(helmv2.ReleasedCondition, helmv2.InstallSucceededReason, releasedMessage(helmv2.ReleaseActionInstall, current))
	} else if released != nil && released.Reason == helmv2.UpgradeFailedReason {
		p.MarkTrue(helmv2.ReleasedCondition, helmv2.UpgradeSucceededReason, releasedMessage(helmv2.ReleaseActionUpgrade, current))
	}
	if p.Object.GetDriftDetection().MustDetectChanges() {
		p.MarkFalse(helmv2.DriftedCondition, helmv2.NoDriftDetectedReason, "No drift detected against the cluster state")
	}
}

// summarize copies to Ready the condition that matters most. It also takes the post-renderers as observed, even after an
// upgrade that they have made fail.
func (p *pass) summarize() {
	if !p.Object.GetTest().Enable {
		p.DeleteCondition(helmv2.TestSuccessCondition)
	}
	if ready := readyOf(p.Object); ready != nil {
		p.SetCondition(*ready)
	}
	p.status.ObservedPostRenderersDigest, p.status.ObservedCommonMetadataDigest = postRenderDigests(p.Object.Spec)
}

// readyOf picks the condition of the newest generation. Among equals a remediation comes first, and then a test.
func readyOf(hr *helmv2.HelmRelease) *metav1.Condition {
	var chosen *metav1.Condition
	for _, conditionType := range []string{helmv2.RemediatedCondition, helmv2.TestSuccessCondition, helmv2.ReleasedCondition} {
		candidate := apimeta.FindStatusCondition(hr.Status.Conditions, conditionType)
		ignored := conditionType == helmv2.TestSuccessCondition && hr.GetTest().IgnoreFailures
		if candidate != nil && !ignored && (chosen == nil || candidate.ObservedGeneration > chosen.ObservedGeneration) {
			chosen = candidate
		}
	}
	if chosen == nil {
		return nil
	}
	ready := &metav1.Condition{Type: meta.ReadyCondition, Status: chosen.Status, Reason: chosen.Reason, Message: chosen.Message}
	if chosen.Type == helmv2.RemediatedCondition {
		ready.Status = metav1.ConditionFalse
	}
	return ready
}

func (p *pass) reportSuccess(conditionType, reason, message string, revision *helmv2.Snapshot) {
	p.MarkTrue(conditionType, reason, message)
	p.eventAbout(revision, corev1.EventTypeNormal, reason, message)
}

func (p *pass) reportFailure(conditionType, reason, what string, cause error, revision *helmv2.Snapshot) {
	message := what + ": " + strings.TrimSpace(cause.Error())
	p.status.Failures++
	p.MarkFalse(conditionType, reason, message)
	p.eventAbout(revision, corev1.EventTypeWarning, reason, message)
}

// eventAbout records an Event whose annotations identify a revision.
func (p *pass) eventAbout(revision *helmv2.Snapshot, eventType, reason, message string) {
	prefix := helmv2.GroupVersion.Group + "/"
	annotations := map[string]string{
		prefix + "revision": revision.ChartVersion, prefix + "token": revision.ConfigDigest,
		prefix + "app-version": revision.AppVersion, prefix + "oci-digest": revision.OCIDigest,
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	p.Event(eventType, reason, message, annotations)
}
