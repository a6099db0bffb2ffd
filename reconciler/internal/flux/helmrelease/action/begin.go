package action

import (
	"errors"
	"fmt"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// begin finds or creates the revision that the action works on.
func (r *run) begin() error {
	last, err := r.Storage.Last()
	switch {
	case r.Kind == Install:
		return r.beginInstall(last)
	case err != nil && r.Kind == Uninstall:
		return fmt.Errorf("uninstall: Release not loaded: %s: %w", r.Storage.Name, err)
	case err != nil:
		return err
	case r.Kind == Upgrade:
		return r.beginUpgrade(last)
	case r.Kind == Rollback:
		return r.beginRollback(last)
	case r.Kind == Uninstall:
		return r.beginUninstall(last)
	}
	r.Version, r.current, r.ServerSide = last.Version, &last, r.options.appliesServerSide(last)
	return nil
}

// beginInstall takes the newest revision of an earlier release with the same name. Its version is 0 if there is none.
func (r *run) beginInstall(last storage.Release) error {
	if err := chartutil.ValidateReleaseName(r.Storage.Name); err != nil {
		return Describe(StepRender, fmt.Errorf("release name check failed: release name %q: %w", r.Storage.Name, err))
	}
	if last.Version != 0 && !r.Object.GetInstall().Replace {
		return errors.New("release name check failed: cannot reuse a name that is still in use")
	}
	next, err := r.render(Revision{Version: 1})
	if err != nil {
		return err
	}
	objects, err := r.build(next.Manifest)
	if err != nil {
		return fmt.Errorf("unable to build kubernetes objects from release manifest: %w", err)
	}
	if r.Adopts, err = r.adopt(objects); err != nil {
		return fmt.Errorf("unable to continue with install: %w", err)
	}
	if err := r.createNamespace(); err != nil {
		return Describe(StepApply, err)
	}
	if last.Version != 0 {
		last.SetStatus(common.StatusSuperseded, "superseded by new release")
		if err := r.store(last); err != nil {
			return err
		}
	}
	next.Version, next.Info.FirstDeployed = last.Version+1, r.Now
	next.SetStatus(common.StatusPendingInstall, "Initial install underway")
	return r.addRevision(next, 0)
}

func (r *run) createNamespace() error {
	name := r.Object.Spec.TargetNamespace
	if name == "" || !r.Object.GetInstall().CreateNamespace {
		return nil
	}
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	namespace.SetName(name)
	namespace.SetLabels(map[string]string{"name": name})
	if err := r.create(namespace, false); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (r *run) beginUpgrade(last storage.Release) error {
	from, err := r.upgradeFrom(last)
	if err != nil {
		return err
	}
	revision := Revision{Version: last.Version + 1, IsUpgrade: true}
	if r.Object.GetUpgrade().PreserveValues {
		revision.Reuse = &helm.StoredValues{Chart: from.Chart, Config: from.Config}
	}
	next, err := r.render(revision)
	if err != nil {
		return err
	}
	objects, err := r.build(next.Manifest)
	if err != nil {
		return err
	}
	old, err := r.build(from.Manifest)
	if err != nil {
		return fmt.Errorf("unable to build kubernetes objects from current release manifest: %w", err)
	}
	had := byRef(old)
	if _, err := r.adopt(slices.DeleteFunc(objects, func(object Object) bool { return had[apiserver.RefTo(object)] != nil })); err != nil {
		return fmt.Errorf("unable to continue with update: %w", err)
	}
	r.Replaces = replacing(from)
	next.Info.FirstDeployed, next.Labels = from.Info.FirstDeployed, last.Labels
	next.SetStatus(common.StatusPendingUpgrade, "Preparing upgrade")
	return r.addRevision(next, r.Object.GetMaxHistory())
}

// upgradeFrom returns the revision that an upgrade replaces: the deployed one, or else a newest one that has failed. So
// an object that only a failed upgrade created is never deleted by the next upgrade.
func (r *run) upgradeFrom(last storage.Release) (storage.Release, error) {
	if last.Info.Status.IsPending() {
		return last, errors.New("another operation (install/upgrade/rollback) is in progress")
	}
	deployed, err := r.Storage.LastWith(common.StatusDeployed)
	switch {
	case !errors.Is(err, storage.ErrNotFound):
		return deployed, err
	case last.Info.Status == common.StatusFailed || last.Info.Status == common.StatusSuperseded:
		return last, nil
	}
	return last, fmt.Errorf("%q has no deployed releases", r.Storage.Name)
}

func (r *run) beginRollback(last storage.Release) error {
	next, err := r.Storage.Get(r.RollbackTo)
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("release has no %d version", r.RollbackTo)
	} else if err != nil {
		return err
	}
	r.Replaces, r.ServerSide = replacing(last), r.options.appliesServerSide(next)
	next.Version, next.ApplyMethod = last.Version+1, r.applyMethod()
	next.Info = release.Info{FirstDeployed: last.Info.FirstDeployed, LastDeployed: r.Now, Notes: next.Info.Notes}
	next.SetStatus(common.StatusPendingRollback, fmt.Sprintf("Rollback to %d", r.RollbackTo))
	if err := r.addRevision(next, r.Object.GetMaxHistory()); err != nil {
		return err
	}
	if _, err := r.build(last.Manifest); err != nil {
		return fmt.Errorf("unable to build kubernetes objects from current release manifest: %w", err)
	}
	if _, err := r.build(next.Manifest); err != nil {
		return fmt.Errorf("unable to build kubernetes objects from new release manifest: %w", err)
	}
	return nil
}

// render returns a new revision, without a status.
func (r *run) render(revision Revision) (storage.Release, error) {
	rendered, err := r.Chart.Render(revision)
	if err != nil {
		return storage.Release{}, Describe(StepRender, err)
	}
	next := storage.Release{
		Name: r.Storage.Name, Namespace: r.Object.GetReleaseNamespace(), Version: revision.Version, ApplyMethod: r.applyMethod(),
		Manifest: rendered.Manifest, Config: rendered.Config, Info: release.Info{LastDeployed: r.Now, Notes: rendered.Notes},
	}
	for _, hook := range rendered.Hooks {
		next.Hooks = append(next.Hooks, *hook)
	}
	return next, next.SetChart(rendered.Chart)
}

func (r *run) applyMethod() release.ApplyMethod {
	if r.ServerSide {
		return release.ApplyMethodServerSideApply
	}
	return release.ApplyMethodClientSideApply
}

func replacing(r storage.Release) replaced {
	return replaced{Version: r.Version, Manifest: r.Manifest, ServerSide: r.ApplyMethod == release.ApplyMethodServerSideApply}
}
