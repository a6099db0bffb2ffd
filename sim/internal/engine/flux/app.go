package flux

import (
	"cmp"

	clobject "github.com/fluxcd/cli-utils/pkg/object"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// declaration is what a Kustomization and a HelmRelease have in common.
type declaration struct {
	// source is the object that the app names, and path is a folder in it or the name of a chart.
	source        apiserver.Ref
	path, version string
	namespace     string
	kubeConfig    *meta.KubeConfigReference
	dependencies  []apiserver.Ref
	revision      string
	conditions    []metav1.Condition
}

func declarationOf(object apiserver.Object) (declaration, error) {
	if at[string](fieldsOf(object), "kind") == flux.Kustomization.Kind {
		var k kustomizev1.Kustomization
		err := jsonvalue.DecodeObject(fieldsOf(object), nil, &k)
		return ofKustomization(&k), err
	}
	var release helmv2.HelmRelease
	err := jsonvalue.DecodeObject(fieldsOf(object), nil, &release)
	return ofHelmRelease(&release), err
}

func ofKustomization(k *kustomizev1.Kustomization) declaration {
	source := k.Spec.SourceRef
	d := declaration{
		source: sourceRef(source.Kind, cmp.Or(source.Namespace, k.Namespace), source.Name), path: k.Spec.Path,
		namespace: k.Spec.TargetNamespace, kubeConfig: k.Spec.KubeConfig,
		revision: k.Status.LastAttemptedRevision, conditions: k.Status.Conditions,
	}
	for _, dependency := range k.Spec.DependsOn {
		d.dependencies = append(d.dependencies, apiserver.RefIn(flux.Kustomization, cmp.Or(dependency.Namespace, k.Namespace), dependency.Name))
	}
	return d
}

func ofHelmRelease(r *helmv2.HelmRelease) declaration {
	d := declaration{
		namespace: r.GetReleaseNamespace(), kubeConfig: r.Spec.KubeConfig,
		revision: r.Status.LastAttemptedRevision, conditions: r.Status.Conditions,
	}
	if chart := r.Spec.Chart; chart != nil {
		source := chart.Spec.SourceRef
		d.source, d.path, d.version = sourceRef(source.Kind, cmp.Or(source.Namespace, r.Namespace), source.Name), chart.Spec.Chart, chart.Spec.Version
	} else if source := r.Spec.ChartRef; source != nil {
		d.source = sourceRef(source.Kind, cmp.Or(source.Namespace, r.Namespace), source.Name)
	}
	for _, dependency := range r.Spec.DependsOn {
		d.dependencies = append(d.dependencies, apiserver.RefIn(flux.HelmRelease, cmp.Or(dependency.Namespace, r.Namespace), dependency.Name))
	}
	return d
}

func sourceRef(kind, namespace, name string) apiserver.Ref {
	return apiserver.Ref{Group: flux.GitRepository.Group, Kind: kind, Namespace: namespace, Name: name}
}

func (*Engine) AppKinds() []schema.GroupKind {
	return []schema.GroupKind{flux.Kustomization, flux.HelmRelease}
}

// App reads the app's source and kubeconfig as last published.
func (e *Engine) App(object apiserver.Object) (engine.App, error) {
	d, err := declarationOf(object)
	if err != nil {
		return engine.App{}, err
	}
	f, status, home := fieldsOf(object), e.Status(object), e.published()
	return engine.App{
		Ref: apiserver.RefTo(object), Labels: object.GetLabels(),
		Source: d.locate(home), Revision: d.revision,
		Destination:  engine.Destination{Server: flux.TargetServer(home, object.GetNamespace(), d.kubeConfig), Namespace: d.namespace},
		Dependencies: d.dependencies,
		Automated:    !f.isSuspended(), Deleting: object.GetDeletionTimestamp() != nil,
		Status: status, Failure: failureOf(f), Display: d.display(f, status.State),
	}, nil
}

// locate returns the URL and the revision that the app's source object names.
func (d declaration) locate(home apiserver.Reader) engine.Source {
	source := fieldsOf(home.Get(d.source))
	if d.source.Kind == flux.HelmChart.Kind {
		d.path, d.version = at[string](source, "spec", "chart"), at[string](source, "spec", "version")
		source = fieldsOf(home.Get(sourceRef(at[string](source, "spec", "sourceRef", "kind"), d.source.Namespace, at[string](source, "spec", "sourceRef", "name"))))
	}
	located := engine.Source{RepoURL: at[string](source, "spec", "url"), Path: d.path, TargetRevision: d.version}
	for _, key := range []string{"digest", "commit", "name", "tag", "semver", "branch"} {
		if ref := at[string](source, "spec", "ref", key); ref != "" {
			located.TargetRevision = ref
			break
		}
	}
	return located
}

// failureReasons maps the reasons of a false Ready condition to the stage that failed.
var failureReasons = map[string]engine.FailureReason{
	meta.InvalidCELExpressionReason: engine.InvalidSpec,
	"AccessDenied":                  engine.InvalidSpec,
	meta.ArtifactFailedReason:       engine.SourceFailed,
	meta.BuildFailedReason:          engine.SourceFailed,
	"SourceNotReady":                engine.SourceFailed,
	"ValuesError":                   engine.SourceFailed,
	meta.ReconciliationFailedReason: engine.SyncFailed,
	meta.PruneFailedReason:          engine.SyncFailed,
	helmv2.InstallFailedReason:      engine.SyncFailed,
	helmv2.UpgradeFailedReason:      engine.SyncFailed,
	helmv2.RollbackSucceededReason:  engine.SyncFailed,
	helmv2.RollbackFailedReason:     engine.SyncFailed,
	meta.HealthCheckFailedReason:    engine.Unhealthy,
	helmv2.TestFailedReason:         engine.Unhealthy,
	helmv2.UninstallFailedReason:    engine.DeletionFailed,
}

// failureOf returns nil for an app that only waits for a dependency.
func failureOf(f fields) *engine.Failure {
	ready := f.condition(meta.ReadyCondition)
	if ready.Status != metav1.ConditionFalse || ready.Reason == meta.DependencyNotReadyReason {
		return nil
	}
	failure := &engine.Failure{Reason: cmp.Or(failureReasons[ready.Reason], engine.UnknownFailure), Message: ready.Message}
	// After a rollback, Ready reports the rollback and Released reports what went wrong.
	if released := f.condition(helmv2.ReleasedCondition); ready.Reason == helmv2.RollbackSucceededReason && released.Status == metav1.ConditionFalse {
		failure.Message = released.Message
	}
	return failure
}

// display gives the Ready condition's reason as Sync, and one word for the app's state as Health.
func (d declaration) display(f fields, state engine.State) engine.Display {
	display := engine.Display{Sync: cmp.Or(f.condition(meta.ReadyCondition).Reason, "Unknown"), Health: string(state)}
	if state == engine.Busy {
		display.Health = meta.ReconcilingCondition
	}
	for _, c := range d.conditions {
		if c.Type == meta.ReadyCondition {
			display.LastSyncTime = c.LastTransitionTime.Time
		}
		if c.Status == metav1.ConditionTrue && (c.Type == meta.StalledCondition || c.Type == "Drifted" || c.Type == helmv2.RemediatedCondition) {
			display.Conditions = append(display.Conditions, c.Type)
		}
	}
	return display
}

// ManagedObjects lists the app's inventory.
func (*Engine) ManagedObjects(object apiserver.Object) []apiserver.Ref {
	var refs []apiserver.Ref
	for _, item := range at[[]any](fieldsOf(object), "status", "inventory", "entries") {
		entry, _ := item.(map[string]any)
		if id, err := clobject.ParseObjMetadata(at[string](entry, "id")); err == nil {
			refs = append(refs, apiserver.RefIn(id.GroupKind, id.Namespace, id.Name))
		}
	}
	return refs
}
