// Package helmrelease behaves as Flux's helm-controller does.
//
// A pass of a HelmRelease first gathers what a release needs: its dependencies, its chart and its values. Then it
// compares the newest stored revision with them, and runs Helm's actions until the two agree or it has to stop. Package
// action has the actions, and package storage has the revisions.
package helmrelease

import (
	"cmp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/store"
)

const workers = 4

// Controller reconciles HelmReleases. The caller of its methods must hold the world lock.
type Controller struct {
	env     *controller.Env
	records store.Records[record]
}

// New registers the controller. It writes nothing.
func New(env *controller.Env) *Controller {
	c := &Controller{env: env, records: store.RecordsIn[record](env.Store, "flux/helmreleases")}
	controller.Register(env, controller.Kind[*helmv2.HelmRelease, passState]{
		GroupKind: controller.HelmRelease, Component: controller.HelmController, Workers: workers,
		Reconcile:  func(p *basePass) controller.Result { return newPass(c, p).reconcile() },
		Finalize:   func(p *basePass) controller.Result { return newPass(c, p).finalize() },
		Finish:     func(p *basePass, result controller.Result) { newPass(c, p).finish(result) },
		References: references, UpToDate: isUpToDate,
	})
	return c
}

// passState is what a pass remembers while an action waits.
type passState struct {
	// Desired is what the pass found when it began.
	Desired desired `json:"desired,omitzero"`
	// Task is the task that is running, and Action is its progress.
	Task   task            `json:"task,omitempty"`
	Action action.Progress `json:"action,omitzero"`
	// Finished has the tasks that the pass has completed.
	Finished []task `json:"finished,omitempty"`
	// Unprepared is true if the pass ends to wait for a dependency or for its chart.
	Unprepared bool `json:"unprepared,omitempty"`
	// Failure is why the pass could not get as far as an action.
	Failure *Failure `json:"failure,omitempty"`
}

// desired identifies the release that a HelmRelease asks for.
type desired struct {
	Chart        storage.ChartMetadata `json:"chart"`
	ConfigDigest string                `json:"configDigest"`
}

type basePass = controller.Pass[*helmv2.HelmRelease, passState]

// pass is a pass until it ends or waits. Its own fields are made again when it continues.
type pass struct {
	*basePass
	flags   controller.Flags
	records store.Records[record]
	status  *helmv2.HelmReleaseStatus
	cluster target.Client
	chart   *chart
}

func newPass(c *Controller, p *basePass) *pass {
	flags := flagsOf(c.env)
	setDefaults(&p.Object.Spec, flags)
	return &pass{basePass: p, flags: flags, records: c.records, status: &p.Object.Status, chart: &chart{env: c.env, object: p.Object}}
}

// helm returns Helm, set up for the release that the spec names.
func (p *pass) helm() action.Helm {
	checker, _ := health.NewChecker(p.Object.Spec.HealthCheckExprs) // a pass that gets this far has compiled them, or is deleting
	checker.Skip = p.skipWait()
	return action.Helm{Object: p.Object, Client: p.cluster, Storage: storageOf(p.Object, p.cluster), Chart: p, Checker: checker, Now: p.Now()}
}

func (p *pass) skipWait() func(apiserver.Ref) bool {
	return func(awaited apiserver.Ref) bool { return p.SkipWait != nil && p.SkipWait(p.Ref, awaited) }
}

func storageOf(hr *helmv2.HelmRelease, cluster target.Client) storage.Storage {
	return storage.Storage{Client: cluster, Namespace: hr.GetStorageNamespace(), Name: releaseName(hr)}
}

func targetOf(hr *helmv2.HelmRelease) target.Spec {
	return target.Spec{Namespace: hr.Namespace, ServiceAccountName: hr.Spec.ServiceAccountName, KubeConfig: hr.Spec.KubeConfig}
}

// sourceOf returns the source whose artifact is the chart.
func sourceOf(hr *helmv2.HelmRelease) apiserver.Ref {
	switch ref := hr.Spec.ChartRef; {
	case ref != nil:
		return controller.SourceRef(ref.Kind, cmp.Or(ref.Namespace, hr.Namespace), ref.Name)
	case hr.Spec.Chart != nil:
		return apiserver.RefIn(controller.HelmChart, hr.Spec.Chart.GetNamespace(hr.Namespace), hr.GetHelmChartName())
	}
	return apiserver.Ref{}
}

func references(hr *helmv2.HelmRelease) []apiserver.Ref {
	refs := []apiserver.Ref{sourceOf(hr)}
	add := func(kind, name string) {
		refs = append(refs, apiserver.Ref{Kind: kind, Namespace: hr.Namespace, Name: name})
	}
	for _, from := range hr.Spec.ValuesFrom {
		add(from.Kind, from.Name)
	}
	if config := hr.Spec.KubeConfig; config != nil && config.SecretRef != nil {
		add("Secret", config.SecretRef.Name)
	} else if config != nil && config.ConfigMapRef != nil {
		add("ConfigMap", config.ConfigMapRef.Name)
	}
	return refs
}

// isUpToDate reports whether a HelmRelease has tried an artifact already, and has not given up on it.
func isUpToDate(hr *helmv2.HelmRelease, artifact *meta.Artifact) bool {
	digest := artifact.Revision[strings.LastIndex(artifact.Revision, "@")+1:]
	tried := artifact.Revision == hr.Status.LastAttemptedRevision || digest == hr.Status.LastAttemptedRevisionDigest
	return tried && (controller.IsReady(hr) || controller.IsTrue(hr, meta.ReconcilingCondition))
}

// finish ends every pass.
func (p *pass) finish(result controller.Result) {
	if !result.IsBackoff() && !p.State.Unprepared {
		p.status.ObservedGeneration = p.Object.Generation
	}
	if p.Object.DeletionTimestamp != nil && result.IsDone() {
		p.records.Delete(p.Ref.Namespace, p.Ref.Name)
	} else if !p.Suspended && slices.Contains(p.Object.Finalizers, controller.Finalizer) {
		p.recordOutcome()
	}
}
