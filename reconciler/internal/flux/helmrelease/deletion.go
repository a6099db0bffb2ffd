package helmrelease

import (
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// finalize uninstalls the release of a HelmRelease that is being deleted, and deletes its HelmChart.
func (p *pass) finalize() controller.Result {
	if p.Object.Spec.Suspend {
		return controller.Done()
	}
	if ended := p.uninstallIfPossible(); ended != nil {
		return *ended
	}
	if err := p.deleteHelmChart(); err != nil {
		return controller.Backoff(err)
	}
	return controller.Done()
}

// uninstallIfPossible leaves the release behind if its kubeconfig or its service account is gone.
func (p *pass) uninstallIfPossible() outcome {
	if p.status.StorageNamespace == "" {
		p.Info("skipping Helm release uninstallation: no storage namespace configured")
		return nil
	}
	err := p.connect()
	if spec := targetOf(p.Object); err == nil && spec.KubeConfig == nil && !target.AccountExists(p.Home.Reader, spec) {
		err = controller.NotFound(apiserver.Ref{Kind: "ServiceAccount", Namespace: spec.Namespace, Name: spec.ServiceAccountName})
	}
	switch {
	case apierrors.IsNotFound(err):
		p.Error(err, "skipping Helm release uninstallation")
		return nil
	case err != nil:
		p.fail(action.StepCluster, helmv2.UninstallFailedReason, "failed to build REST client getter to uninstall release: "+err.Error(), err)
		return end(controller.Backoff(err))
	}
	ended := p.uninstall()
	if ended == nil {
		p.Info("uninstalled Helm release for deleted resource")
	}
	return ended
}

// removeRelease uninstalls a release that the spec no longer names. The next pass installs the new one.
func (p *pass) removeRelease() controller.Result {
	if ended := p.uninstall(); ended != nil {
		return *ended
	}
	p.status.ClearFailures()
	return controller.Backoff(nil)
}

// uninstall removes the release that the status names, and then forgets it.
func (p *pass) uninstall() outcome {
	if current := p.status.History.Latest(); current != nil {
		helm := p.helm()
		helm.Storage.Namespace, helm.Storage.Name = p.status.StorageNamespace, current.Name
		if ended := p.runUninstall(helm, current); ended != nil {
			return ended
		}
		p.summarize()
	}
	p.status.ClearHistory()
	p.status.StorageNamespace = ""
	return nil
}

func (p *pass) runUninstall(helm action.Helm, current *helmv2.Snapshot) outcome {
	uninstalled := func(message string) { p.MarkFalse(helmv2.ReleasedCondition, helmv2.UninstallSucceededReason, message) }
	if p.State.Task != removeTask {
		switch last, err := helm.Storage.Last(); {
		case errors.Is(err, storage.ErrNotFound):
			uninstalled(fmt.Sprintf("Release %s was not found, assuming it is uninstalled", current.FullReleaseName()))
			return nil
		case last.Info.Status == common.StatusUninstalled && p.Object.GetUninstall().KeepHistory:
			uninstalled(fmt.Sprintf("Release %s was already uninstalled", current.FullReleaseName()))
			return nil
		}
		p.State.Task, p.State.Action = removeTask, action.Start(action.Uninstall, p.Now())
	}
	if delay := p.runAction(helm); delay > 0 {
		return end(controller.Wait(delay))
	}
	p.status.History = historyAfterUninstall(p.status.History, p.State.Action.Written, helmv2.ReleaseActionUninstall)
	if failure := uninstallFailure(p.State.Action, current); failure != nil {
		p.reportFailure(helmv2.ReleasedCondition, helmv2.UninstallFailedReason, "Helm uninstall failed for release "+describe(current), failure, current)
		p.recordAction(failure)
		p.summarize()
		return end(controller.Backoff(failure))
	}
	message := "Helm uninstall succeeded for release " + describe(current)
	p.status.Inventory = nil
	uninstalled(message)
	p.eventAbout(current, corev1.EventTypeNormal, helmv2.UninstallSucceededReason, message)
	return nil
}

// uninstallFailure also counts it as a failure if someone else had made a newer revision, although that is gone now.
func uninstallFailure(done action.Progress, current *helmv2.Snapshot) *Failure {
	if done.Failure() != nil || done.Version == 0 || done.Version == current.Version {
		return done.Failure()
	}
	message := fmt.Sprintf("release mismatch: uninstalled release %s/%s.v%d != current release %s", current.Namespace, current.Name, done.Version, current.FullReleaseName())
	return &Failure{Action: action.Uninstall, Step: action.StepStorage, Message: message}
}
