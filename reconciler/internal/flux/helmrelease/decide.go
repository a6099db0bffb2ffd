package helmrelease

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// This file decides what a HelmRelease needs next. It changes nothing.

// state is how the newest stored revision relates to a HelmRelease. Each value is what the log says.
type state string

const (
	absent    state = "release not installed"
	locked    state = "release locked"
	unmanaged state = "release not managed by controller"
	outOfSync state = "release out-of-sync with desired state"
	untested  state = "release has not been tested"
	failed    state = "release is in a failed state"
	drifted   state = "detected changes in cluster state"
	inSync    state = "release in-sync with desired state"
)

// stateOf returns the state and, for some states, the reason. The last revision is nil if there is none. A release that
// is in sync may still have drifted.
func stateOf(hr *helmv2.HelmRelease, last *storage.Release, want desired) (found state, reason string, err error) {
	if last == nil {
		return absent, "no release in storage for object", nil
	}
	current, status := hr.Status.History.Latest(), last.Info.Status
	switch {
	case status.IsPending():
		return locked, fmt.Sprintf("release with status '%s'", status), nil
	case current != nil && current.Digest != last.Digest():
		return unmanaged, "release not observed to be made for object", nil
	case status == common.StatusUninstalled:
		return absent, "found uninstalled release in storage", nil
	case current == nil:
		return unmanaged, "found existing release in storage", nil
	case status == common.StatusFailed:
		return failed, "", nil
	case status != common.StatusDeployed:
		return "", "", fmt.Errorf("unable to determine state for release with status '%s'", status)
	}
	if difference := differenceOf(hr, current, want); difference != "" {
		return outOfSync, difference, nil
	}
	switch tests := hr.GetTest(); {
	case tests.Enable && current.TestHooks == nil:
		return untested, "", nil
	case tests.Enable && hr.GetActiveRemediation() != nil && !ignoresTestFailures(hr) && current.HasTestInPhase(release.HookPhaseFailed.String()):
		return failed, "release has test in failed phase", nil
	}
	return inSync, "", nil
}

// differenceOf says how a deployed revision differs from what is wanted, or returns "".
func differenceOf(hr *helmv2.HelmRelease, current *helmv2.Snapshot, want desired) string {
	postRenderers, commonMetadata := postRenderDigests(hr.Spec)
	switch {
	case current.ChartName != want.Chart.Name || current.ChartVersion != want.Chart.Version:
		return "release chart changed"
	case current.ConfigDigest != want.ConfigDigest:
		return "release config values changed"
	case hr.Status.ObservedGeneration == hr.Generation:
		return ""
	case hr.Status.ObservedPostRenderersDigest != postRenderers:
		return "postrenderers digest has changed"
	case hr.Status.ObservedCommonMetadataDigest != commonMetadata:
		return "common metadata digest has changed"
	}
	return ""
}

func ignoresTestFailures(hr *helmv2.HelmRelease) bool {
	if remediation := hr.GetActiveRemediation(); remediation != nil {
		return remediation.MustIgnoreTestFailures(hr.GetTest().IgnoreFailures)
	}
	return hr.GetTest().IgnoreFailures
}

// activeRetry returns the RetryOnFailure strategy of the last install or upgrade, or nil if that has none.
func activeRetry(hr *helmv2.HelmRelease) helmv2.Retry { return hr.GetActiveRetry(false) }

// task is what a pass does about a state. The values are the names in Flux's messages.
type task string

const (
	noTask        task = ""
	installTask   task = "install"
	upgradeTask   task = "upgrade"
	testTask      task = "test"
	rollbackTask  task = "rollback"
	uninstallTask task = "uninstall"
	unlockTask    task = "unlock"
	correctTask   task = "correct cluster drift"
	// stallTask gives up, because the retries are spent.
	stallTask task = "stall"
	// removeTask is an uninstall that is no remediation: the HelmRelease is being deleted, or names another release now.
	removeTask task = "remove"
)

func (t task) makesRelease() bool { return t == installTask || t == upgradeTask }

func (t task) remediates() bool { return t == rollbackTask || t == uninstallTask }

// repeats reports whether two tasks are of one sort. A pass runs each sort at most once.
func (t task) repeats(earlier task) bool {
	return t == earlier || t.makesRelease() && earlier.makesRelease()
}

// taskFor returns what to do about a state. Forced is true once for each forceAt annotation.
func taskFor(hr *helmv2.HelmRelease, found state, forced bool) task {
	unlessSpent := func(wanted task, remediation helmv2.Remediation) task {
		if remediation.RetriesExhausted(hr) && !forced {
			return stallTask
		}
		return wanted
	}
	switch {
	case found == absent:
		return unlessSpent(installTask, hr.GetInstall().GetRemediation())
	case found == outOfSync:
		return unlessSpent(upgradeTask, hr.GetUpgrade().GetRemediation())
	case found == unmanaged, forced && (found == inSync || found == failed):
		return upgradeTask
	case found == failed:
		return taskAfterFailure(hr)
	case found == locked:
		return unlockTask
	case found == untested:
		return testTask
	case found == drifted && hr.GetDriftDetection().GetMode() == helmv2.DriftDetectionEnabled:
		return correctTask
	}
	return noTask
}

func taskAfterFailure(hr *helmv2.HelmRelease) task {
	switch remediation := hr.GetActiveRemediation(); {
	case activeRetry(hr) != nil || remediation == nil || remediation.GetFailureCount(hr) <= 0:
		return upgradeTask
	case remediation.RetriesExhausted(hr) && !remediation.MustRemediateLastFailure():
		return stallTask
	case remediation.GetStrategy() == helmv2.UninstallRemediationStrategy:
		return uninstallTask
	}
	return rollbackTask
}
