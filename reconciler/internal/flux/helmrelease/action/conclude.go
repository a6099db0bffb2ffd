package action

import (
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// conclude stores the outcome of an action.
func (r *run) conclude() error {
	if r.Version == 0 {
		return nil
	}
	if _, err := r.Storage.Get(r.Version); errors.Is(err, storage.ErrNotFound) {
		// Someone has deleted the Secret meanwhile, so the attempt has left no revision.
		r.Written, r.Version = nil, 0
		return err
	}
	switch r.Kind {
	case Install:
		r.concludeInstall()
	case Upgrade:
		return r.concludeUpgrade()
	case Rollback:
		return r.concludeRollback()
	case Uninstall:
		r.concludeUninstall()
	case Test:
		return r.save()
	}
	return nil
}

// concludeInstall ignores a failure to store, as Helm does. The release then stays pending.
func (r *run) concludeInstall() {
	if failure := r.Failure(); failure != nil {
		_ = r.saveAs(common.StatusFailed, fmt.Sprintf("Release %q failed: %s", r.Storage.Name, failure))
	} else {
		_ = r.saveAs(common.StatusDeployed, "Install complete")
	}
}

func (r *run) concludeUpgrade() error {
	failure := r.Failure()
	if failure == nil {
		r.rewrite(r.Replaces.Version, common.StatusSuperseded)
		return r.saveAs(common.StatusDeployed, "Upgrade complete")
	}
	if failure.Event == "" {
		r.rewrite(r.Replaces.Version, "")
	}
	_ = r.saveAs(common.StatusFailed, fmt.Sprintf("Upgrade %q failed: %s", r.Storage.Name, failure)) // the first error is the one to report
	if !r.options.cleanupOnFail {
		return nil
	}
	if err := join(r.deleteAll(r.Created, metav1.DeletePropagationBackground), ", "); err != nil {
		failure.Message = fmt.Sprintf("an error occurred while cleaning up resources. original upgrade error: %s: unable to cleanup resources: %s", failure, err)
	}
	return nil
}

// concludeRollback leaves the revision pending if a hook has failed, as Helm does.
func (r *run) concludeRollback() error {
	failure := r.Failure()
	switch {
	case failure == nil:
		if err := r.supersedeDeployed(); err != nil {
			return err
		}
		return r.saveAs(common.StatusDeployed, "")
	case failure.Step == StepWait:
		r.rewrite(r.Replaces.Version, "")
		cause := strings.TrimPrefix(failure.Message, fmt.Sprintf("release %s failed: ", r.Storage.Name))
		_ = r.saveAs(common.StatusFailed, fmt.Sprintf("Release %q failed: %s", r.Storage.Name, cause)) // the first error is the one to report
	case failure.Step == StepApply:
		r.rewrite(r.Replaces.Version, common.StatusSuperseded)
		_ = r.saveAs(common.StatusFailed, fmt.Sprintf("Rollback %q failed: %s", r.Storage.Name, failure)) // likewise
		r.cleanUpRollback(failure)
	}
	return nil
}

// cleanUpRollback deletes what a refused rollback has created. Helm takes it as an error if that is nothing.
func (r *run) cleanUpRollback(failure *Failure) {
	if !r.options.cleanupOnFail {
		return
	}
	err := join(r.deleteAll(r.Created, metav1.DeletePropagationBackground), ", ")
	if len(r.Created) == 0 {
		err = errors.New("object not found, skipping delete: no objects visited")
	}
	if err != nil {
		failure.Message = "an error occurred while cleaning up resources. original rollback error: unable to cleanup resources: " + err.Error()
	}
}
