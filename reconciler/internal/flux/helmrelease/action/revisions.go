package action

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// release returns the revision that the action works on, with the changes that have not been stored yet.
func (r *run) release() (storage.Release, error) {
	if r.current == nil {
		stored, err := r.Storage.Get(r.Version)
		if err != nil {
			return storage.Release{}, Describe(StepStorage, err)
		}
		r.current = &stored
	}
	current := *r.current
	current.Hooks = slices.Clone(current.Hooks)
	for _, run := range r.HookRuns {
		if run.Hook >= len(current.Hooks) {
			continue // someone else has replaced the Secret
		}
		hook := &current.Hooks[run.Hook]
		if hook.LastRun = run.Run; len(hook.DeletePolicies) == 0 {
			hook.DeletePolicies = []release.HookDeletePolicy{release.HookBeforeHookCreation}
		}
	}
	if r.Kind == Uninstall {
		current.Info.Deleted = r.Began
		current.SetStatus(common.StatusUninstalling, "Deletion in progress (or silently failed)")
	}
	return current, nil
}

// save stores the revision that the action works on.
func (r *run) save() error {
	current, err := r.release()
	if err != nil {
		return err
	}
	return r.store(current)
}

// saveAs is like save, with a new status. An empty description keeps the one that the revision has.
func (r *run) saveAs(status common.Status, description string) error {
	current, err := r.release()
	if err != nil {
		return err
	}
	current.SetStatus(status, cmp.Or(description, current.Info.Description))
	return r.store(current)
}

// rewrite stores an earlier revision again, with a new status if one is given. As in Helm, a failure is ignored.
func (r *run) rewrite(version int, status common.Status) {
	if earlier, err := r.Storage.Get(version); err == nil {
		earlier.Info.Status = cmp.Or(status, earlier.Info.Status)
		_ = r.store(earlier)
	}
}

func (r *run) supersedeDeployed() error {
	history, err := r.Storage.History()
	for _, revision := range history {
		if revision.Status == common.StatusDeployed {
			r.rewrite(revision.Version, common.StatusSuperseded)
		}
	}
	return err
}

func (r *run) store(revision storage.Release) error {
	err := r.Storage.Update(revision, r.Now)
	if err == nil {
		r.noteWritten(revision)
	}
	return err
}

// addRevision stores the revision that the action creates, after making room for it in the history.
func (r *run) addRevision(next storage.Release, maxHistory int) error {
	history, err := r.Storage.History()
	if err == nil {
		err = r.remove(storage.Excess(history, maxHistory))
	}
	if err == nil {
		err = r.Storage.Create(next, r.Now)
	}
	if err != nil {
		return About(FailedObject{Ref: r.Storage.Ref(next.Version)}, err)
	}
	r.Version, r.current = next.Version, &next
	r.noteWritten(next)
	r.Inventory, _ = r.inventory(next.Manifest) // Flux keeps the old inventory if it cannot list the new one
	return nil
}

func (r *run) remove(revisions []storage.Revision) error {
	for _, revision := range revisions {
		removed, unreadable := r.Storage.Get(revision.Version)
		if err := r.Storage.Delete(revision.Version); err != nil {
			return err
		}
		if unreadable == nil {
			r.noteWritten(removed)
		}
	}
	return nil
}

func (r *run) noteWritten(revision storage.Release) {
	snapshot := revision.Snapshot()
	if r.Kind == Test {
		snapshot.SetTestHooks(revision.TestHooks())
	}
	r.Written = append(slices.DeleteFunc(r.Written, func(earlier helmv2.Snapshot) bool { return earlier.Version == snapshot.Version }), snapshot)
}
